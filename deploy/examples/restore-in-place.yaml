# Puts the cluster "demo" back to the EtcdBackup "nightly". It acts once, so this can stay in Git.
apiVersion: etcd.quorate.dev/v1alpha1
kind: EtcdRestore
metadata:
  name: back-to-nightly
spec:
  clusterName: demo
  # From: kubectl get etcdclusters.etcd.quorate.dev demo -o jsonpath='{.status.clusterID}'
  clusterID: "5c3f0a9e1b7d2c44"
  source:
    backupName: nightly
