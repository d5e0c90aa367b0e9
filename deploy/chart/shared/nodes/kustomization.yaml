resources:
  - nodes.yaml
