namespace: team-a
resources:
  - ../role
