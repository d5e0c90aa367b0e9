# The operator's rights as a Role.
resources:
  - ../../chart/shared/rights
patches:
  - target: { kind: ClusterRole }
    patch: |
      - { op: replace, path: /kind, value: Role }
  - target: { kind: ClusterRoleBinding }
    patch: |
      - { op: replace, path: /kind, value: RoleBinding }
      - { op: replace, path: /roleRef/kind, value: Role }
