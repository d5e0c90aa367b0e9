# A Pod that reaches the cluster "demo" as an application would: through its Service, with its client Secret.
#   kubectl exec demo-etcdctl -- etcdctl put greeting hello
apiVersion: v1
kind: Pod
metadata:
  name: demo-etcdctl
spec:
  enableServiceLinks: false
  containers:
    - name: etcdctl
      image: gcr.io/etcd-development/etcd:v3.6.17
      # The image has no "sleep". An unused gateway on loopback idles whatever happens to the cluster.
      command: [etcd, gateway, start]
      env:
        - { name: ETCDCTL_ENDPOINTS, valueFrom: { secretKeyRef: { name: demo-client, key: endpoint } } }
        - { name: ETCDCTL_CACERT, value: /etcd/ca.crt }
        - { name: ETCDCTL_CERT, value: /etcd/tls.crt }
        - { name: ETCDCTL_KEY, value: /etcd/tls.key }
      volumeMounts:
        - { name: etcd, mountPath: /etcd, readOnly: true }
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: { drop: [ALL] }
  volumes:
    - { name: etcd, secret: { secretName: demo-client } }
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    seccompProfile: { type: RuntimeDefault }
