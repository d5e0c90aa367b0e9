# A backup every hour into the bucket etcd-backups, and one right now.
# The Secret s3 holds AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
apiVersion: etcd.quorate.dev/v1alpha1
kind: EtcdCluster
metadata:
  name: orders
spec:
  backup:
    schedule: "0 * * * *"
    retention: { count: 48, maxAge: 7d }
    destination:
      s3:
        bucket: etcd-backups
        endpoint: https://s3.example.com
        forcePathStyle: true
        credentialsSecretName: s3
---
apiVersion: etcd.quorate.dev/v1alpha1
kind: EtcdBackup
metadata:
  name: first
spec:
  clusterName: orders
