# Authentication, with a user for each application. Each gets the Secret secure-user-<name>.
apiVersion: etcd.quorate.dev/v1alpha1
kind: EtcdCluster
metadata:
  name: secure
spec:
  tls:
    extraSANs: [etcd.example.com, 192.0.2.10]
  auth:
    enabled: true
    users:
      - name: scheduler
        permissions:
          - { prefix: /jobs/, access: ReadWrite }
          - { prefix: /config/, access: Read }
      - name: apisix
        method: Password # etcd's HTTP gateway takes only passwords
        permissions:
          - { prefix: /apisix/, access: ReadWrite }
