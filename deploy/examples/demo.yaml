# Three voters, with TLS between all parties.
apiVersion: etcd.quorate.dev/v1alpha1
kind: EtcdCluster
metadata:
  name: demo
spec: {}
