apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pgclusters.pg.example.com
spec:
  group: pg.example.com
  scope: Namespaced
  names: { kind: PgCluster, plural: pgclusters }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          description: A PostgreSQL server. It is not deleted while a Database names it.
          required: [spec]
          properties:
            metadata:
              type: object
              properties:
                # It names a Service, and begins the names of Jobs.
                name: { type: string, maxLength: 40, pattern: "^[a-z][a-z0-9-]*$" }
            spec:
              type: object
              required: [version]
              properties:
                version:
                  type: string
                  description: The release of PostgreSQL, as in 17.5.
                  maxLength: 8
                  pattern: '^[0-9]+\.[0-9]+$'
                  x-kubernetes-validations:
                    - rule: self.split('.')[0] == oldSelf.split('.')[0]
                      message: A new major version needs a new cluster.
                storage:
                  type: string
                  description: The size of the volume.
                  default: 10Gi
                  x-kubernetes-validations: [{ rule: self == oldSelf, message: The size cannot change. }]
                envSecret:
                  type: string
                  description: A Secret of environment variables for the server, which restarts when they change.
            status:
              type: object
              # So that it does not count as ready before the operator has seen it.
              default: { observedGeneration: -1 }
              properties:
                databases: { type: array, items: { type: string }, description: The Databases that name it. }
                observedGeneration: { type: integer, format: int64 }
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: { type: string }
                      status: { type: string, enum: ["True", "False", Unknown] }
                      reason: { type: string }
                      message: { type: string }
                      observedGeneration: { type: integer, format: int64 }
                      lastTransitionTime: { type: string, format: date-time }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: databases.pg.example.com
spec:
  group: pg.example.com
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
          description: A database in a PgCluster. Deleting it ends its backups, and leaves its data.
          required: [spec]
          properties:
            metadata:
              type: object
              properties:
                name: { type: string, maxLength: 40, pattern: "^[a-z][a-z0-9-]*$" }
            spec:
              type: object
              required: [cluster]
              properties:
                cluster:
                  type: string
                  description: The PgCluster, in the same namespace.
                  minLength: 1
                  maxLength: 40
                  x-kubernetes-validations: [{ rule: self == oldSelf, message: A database cannot move. }]
            status:
              type: object
              # So that it does not count as ready before the operator has seen it.
              default: { observedGeneration: -1 }
              properties:
                observedGeneration: { type: integer, format: int64 }
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: { type: string }
                      status: { type: string, enum: ["True", "False", Unknown] }
                      reason: { type: string }
                      message: { type: string }
                      observedGeneration: { type: integer, format: int64 }
                      lastTransitionTime: { type: string, format: date-time }
