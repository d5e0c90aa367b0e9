# Backups that are compressed, encrypted and tried out, and every change between them.
# The recipient is a placeholder: quorate writes no backup until it is a public key of yours, from "age-keygen".
apiVersion: etcd.quorate.dev/v1alpha1
kind: EtcdCluster
metadata:
  name: demo
spec:
  backup:
    schedule: "0 3 * * *"
    retention: { count: 14 }
    destination:
      s3:
        bucket: etcd-backups
        endpoint: https://s3.example.com
        forcePathStyle: true
        credentialsSecretName: s3
    compression: Gzip
    encryption:
      recipients: [age1lfrpwj4sfc8zgwzsuvjfsp20v0c25wdwvmkuw3y4a2kasd3xwa5qgr03h5]
      identitySecretName: backup-identity
    verify: Restore
    beforeUpgrade: true
    continuous: { enabled: true }
