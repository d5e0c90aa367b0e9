# A Kubernetes API server that keeps its objects in the cluster "demo".
# The Secret api-server holds accounts.key, an RSA key, and tokens.csv; see docs/connecting.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api-server
spec:
  selector:
    matchLabels: { app: api-server }
  template:
    metadata:
      labels: { app: api-server }
    spec:
      containers:
        - name: api-server
          image: registry.k8s.io/kube-apiserver:v1.34.3
          command: [kube-apiserver]
          args:
            - --etcd-servers=$(ETCD_ENDPOINT)
            - --etcd-cafile=/etcd/ca.crt
            - --etcd-certfile=/etcd/tls.crt
            - --etcd-keyfile=/etcd/tls.key
            - --advertise-address=$(POD_IP)
            - --authorization-mode=RBAC
            - --cert-dir=/scratch
            - --service-account-issuer=https://api-server
            - --service-account-key-file=/keys/accounts.key
            - --service-account-signing-key-file=/keys/accounts.key
            - --service-cluster-ip-range=10.200.0.0/16
            - --token-auth-file=/keys/tokens.csv
          env:
            - { name: ETCD_ENDPOINT, valueFrom: { secretKeyRef: { name: demo-client, key: endpoint } } }
            - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
          readinessProbe:
            httpGet: { scheme: HTTPS, port: 6443, path: /readyz }
            periodSeconds: 2
            timeoutSeconds: 5
          volumeMounts:
            - { name: etcd, mountPath: /etcd, readOnly: true }
            - { name: keys, mountPath: /keys, readOnly: true }
            - { name: scratch, mountPath: /scratch }
          securityContext:
            allowPrivilegeEscalation: false
            # The official image's program cannot start without this capability.
            capabilities: { drop: [ALL], add: [NET_BIND_SERVICE] }
      volumes:
        - { name: etcd, secret: { secretName: demo-client } }
        - { name: keys, secret: { secretName: api-server } }
        - { name: scratch, emptyDir: {} }
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: { type: RuntimeDefault }
