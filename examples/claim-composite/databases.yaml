apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: databases.db.example.com
spec:
  group: db.example.com
  scope: Namespaced
  names: { kind: Database, plural: databases }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          description: A team's claim to a database.
          properties:
            spec:
              type: object
              properties:
                size: { type: string }
                tags: { type: object, additionalProperties: { type: string } }
                connectionSecret: { type: string, description: Where the team wants its credentials. }
                compositeName: { type: string, description: The XDatabase that meets this claim. }
            status:
              type: object
              properties:
                phase: { type: string }
                endpoint: { type: string }
                secretWritten: { type: boolean }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: xdatabases.db.example.com
spec:
  group: db.example.com
  scope: Cluster
  names: { kind: XDatabase, plural: xdatabases }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          description: The composite that provides a claimed database.
          properties:
            spec:
              type: object
              properties:
                size: { type: string }
                tags: { type: object, additionalProperties: { type: string } }
                claimRef:
                  type: object
                  x-kubernetes-map-type: atomic
                  properties:
                    name: { type: string }
                    namespace: { type: string }
                resources: { type: array, items: { type: string }, description: What the composite is made of. }
            status:
              type: object
              properties:
                phase: { type: string }
                endpoint: { type: string }
                revision: { type: integer }
