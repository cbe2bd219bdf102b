# Objects as charts and operators write them: with defaults left out, zeros spelled out, and quantities in any form.
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, creationTimestamp: null, annotations: {} }
spec:
  paused: false
  minReadySeconds: 0
  strategy: {}
  selector: { matchLabels: { app: web }, matchExpressions: [] }
  template:
    metadata: { labels: { app: web }, annotations: {} }
    spec:
      serviceAccountName: web
      hostNetwork: false
      priorityClassName: ""
      nodeSelector: {}
      imagePullSecrets: []
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - { weight: 1, podAffinityTerm: { topologyKey: zone, namespaces: [], labelSelector: { matchLabels: {} } } }
      tolerations: [{ key: a, operator: Exists, value: "", effect: "" }]
      containers:
        - name: app
          image: registry.example.com/web:1.2
          imagePullPolicy: ""
          args: []
          ports: [{ name: http, containerPort: 8080, hostPort: 0 }]
          env:
            - { name: EMPTY, value: "" }
            - { name: POD, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: CPU, valueFrom: { resourceFieldRef: { resource: limits.cpu } } }
          envFrom: [{ prefix: "", configMapRef: { name: web } }]
          resources: { limits: { cpu: 1, memory: 1024Mi }, requests: { cpu: 0.5 } }
          livenessProbe: { httpGet: { port: http, httpHeaders: [] }, initialDelaySeconds: 0, periodSeconds: 0 }
          readinessProbe: { tcpSocket: { port: 8080 } }
          securityContext: { privileged: false, capabilities: { add: [], drop: [ALL] } }
          volumeMounts: [{ name: tmp, mountPath: /tmp, readOnly: false }]
      volumes:
        - { name: tmp, emptyDir: { medium: "" } }
        - { name: host, hostPath: { path: /var/log } }
        - { name: info, downwardAPI: { items: [{ path: labels, fieldRef: { fieldPath: metadata.labels } }] } }
        - name: token
          projected:
            sources:
              - serviceAccountToken: { path: token }
              - downwardAPI: { items: [{ path: ns, fieldRef: { fieldPath: metadata.namespace } }] }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  serviceName: db
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec: { containers: [{ name: db, image: "db:1" }] }
  volumeClaimTemplates:
    - metadata: { name: data, labels: {} }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1024Mi } } }
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: logs, creationTimestamp: null }
      spec: { accessModes: [ReadWriteOnce], storageClassName: "", resources: { requests: { storage: 1Gi } } }
      status: {}
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: backup }
spec:
  schedule: 0 0 * * *
  suspend: false
  jobTemplate:
    spec:
      template:
        spec: { restartPolicy: Never, containers: [{ name: a, image: a, tty: false }] }
---
apiVersion: batch/v1
kind: Job
metadata: { name: migrate }
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{ name: a, image: a, env: [{ name: POD, valueFrom: { fieldRef: { fieldPath: metadata.name } } }] }]
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec:
  type: NodePort
  clusterIP: ""
  externalIPs: []
  sessionAffinity: ""
  publishNotReadyAddresses: false
  selector: { app: web }
  ports: [{ name: http, port: 80, targetPort: 0, nodePort: 0 }, { name: tls, port: 443, nodePort: null }]
---
apiVersion: v1
kind: Namespace
metadata: { name: silent }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: web }
---
apiVersion: v1
kind: LimitRange
metadata: { name: limits }
spec: { limits: [{ type: Container, max: { cpu: 2000m } }] }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: web }
spec: { podSelector: { matchLabels: {} }, ingress: [{ from: [], ports: [{ port: 80 }] }], egress: [] }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: web }
spec:
  tls: []
  rules:
    - host: ""
      http: { paths: [{ path: /, pathType: Prefix, backend: { service: { name: web, port: { number: 80 } } } }] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: web }
rules: [{ apiGroups: [""], resources: [pods], resourceNames: [], verbs: [get] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: web }
roleRef: { apiGroup: "", kind: Role, name: web }
subjects: [{ kind: ServiceAccount, apiGroup: "", name: web }, { kind: User, name: ann }]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: { name: silent }
webhooks:
  - name: a.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: { service: { name: hook, namespace: hooks } }
    rules: [{ apiGroups: [unused.example.com], apiVersions: [v1], operations: [CREATE], resources: [things] }]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: { name: silent }
webhooks:
  - name: a.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: { service: { name: hook, namespace: hooks } }
    objectSelector: { matchLabels: {} }
    rules: [{ apiGroups: [unused.example.com], apiVersions: [v1], operations: [CREATE], resources: [things] }]
  - {
      name: b.example.com,
      admissionReviewVersions: [v1],
      sideEffects: None,
      clientConfig: { url: "https://127.0.0.1:1" },
      rules: [],
    }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: silent }
spec:
  matchConstraints:
    resourceRules:
      - {
          apiGroups: [unused.example.com],
          apiVersions: [v1],
          operations: [CREATE],
          resources: [things],
          resourceNames: [],
        }
  validations: [{ expression: "true", message: "", messageExpression: "" }]
  auditAnnotations: []
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: { name: silent }
spec:
  policyName: silent
  validationActions: [Audit]
  paramRef: { name: a, namespace: "", parameterNotFoundAction: Allow }
  matchResources: { excludeResourceRules: [] }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: silents.silent.example.com }
spec:
  group: silent.example.com
  scope: Namespaced
  preserveUnknownFields: false
  names: { kind: Silent, plural: silents, shortNames: [] }
  versions:
    - name: v1
      served: true
      storage: true
      deprecated: false
      subresources: { status: {} }
      additionalPrinterColumns: [{ name: Age, type: date, jsonPath: .metadata.creationTimestamp, priority: 0 }]
      schema:
        openAPIV3Schema:
          type: object
          required: []
          properties:
            spec: { type: object, description: "", properties: {}, default: {} }
            tags: { type: array, default: [], minItems: 0, items: { type: string, nullable: false } }
            open: { type: object, additionalProperties: { type: object, properties: {} } }
status: { acceptedNames: { kind: "", plural: "" }, conditions: [], storedVersions: [] }
