namespace: team-b
resources:
  - ../role
