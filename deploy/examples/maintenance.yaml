# A small database that changes quickly.
apiVersion: etcd.quorate.dev/v1alpha1
kind: EtcdCluster
metadata:
  name: tidy
spec:
  storage:
    size: 1Gi
  maintenance:
    quota: 24Mi
    compaction: { mode: Periodic, retention: 30m }
    defragmentation: { minFreePercent: 50, minFreeSize: 4Mi }
