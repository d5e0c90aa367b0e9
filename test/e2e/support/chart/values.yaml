replicaCount: 1
image: gcr.io/etcd-development/etcd:v3.6.17
rootPassword: ""
service:
  annotations: {}
