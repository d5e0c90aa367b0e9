apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crds
  - chart/shared/operator
  - chart/shared/rights
  - chart/shared/nodes
images:
  - name: quorate
    newName: quorate
    newTag: dev
