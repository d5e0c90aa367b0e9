apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crds
  - operator.yaml
  - rbac.yaml
images:
  - name: quorate
    newName: quorate
    newTag: dev
