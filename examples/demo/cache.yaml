apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: caches.demo.example.com
spec:
  group: demo.example.com
  scope: Namespaced
  names: { kind: Cache, plural: caches }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: An in-memory cache.
          properties:
            spec:
              type: object
              properties:
                replicas: { type: integer, description: How many copies run. }
                eviction: { type: string, enum: [lru, lfu], description: Which entry goes when the cache is full. }
                persistent: { type: boolean, description: Whether entries outlive a restart. }
                clients:
                  type: array
                  description: Who may connect.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: { type: string }
                      readOnly: { type: boolean }
