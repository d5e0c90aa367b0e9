resources:
  - rights.yaml
