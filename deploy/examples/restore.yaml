# A new cluster with the data of the EtcdBackup "first". It is restored once, so this can stay in Git.
apiVersion: etcd.quorate.dev/v1alpha1
kind: EtcdCluster
metadata:
  name: orders-again
spec:
  restore:
    backupName: first
