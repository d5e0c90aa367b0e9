resources:
  - operator.yaml
  - rbac.yaml
