apiVersion: v1
kind: ServiceAccount
metadata:
  name: quorate
  namespace: quorate-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: quorate-election
  namespace: quorate-system
rules:
  # get is for the Lease of whichever operator had a cluster before.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [quorate]
    verbs: [patch]
  # Its own Pod, whose image the Jobs of backups run.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: quorate-election
  namespace: quorate-system
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: quorate-election }
subjects:
  - { kind: ServiceAccount, name: quorate, namespace: quorate-system }
