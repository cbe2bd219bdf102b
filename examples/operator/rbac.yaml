# Bind this with a ClusterRoleBinding. With WATCH_NAMESPACES, a RoleBinding in each of them is enough.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: website-operator
rules:
  - { apiGroups: [web.example.com], resources: [websites], verbs: [get, list, watch, patch] }
  - { apiGroups: [web.example.com], resources: [websites/status], verbs: [patch] }
  - { apiGroups: [web.example.com], resources: [websites/finalizers], verbs: [update] }
  - { apiGroups: [""], resources: [configmaps, services], verbs: [get, list, watch, create, patch, delete] }
  - { apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, patch, delete] }
  - { apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch] }
---
# Bind this with a RoleBinding in the operator's own namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: website-operator-election
rules:
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, patch] }
