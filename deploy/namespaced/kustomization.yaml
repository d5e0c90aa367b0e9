# The operator for a list of namespaces, with Roles only. Each namespace has a folder here, and a place in the flag.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../crds
  - ../chart/shared/operator
  - team-a
  - team-b
patches:
  - target: { kind: Deployment }
    patch: |
      - { op: add, path: /spec/template/spec/containers/0/args/-, value: "--namespaces=team-a,team-b" }
images:
  - name: quorate
    newName: quorate
    newTag: dev
