# An etcd as people lay it out by hand, for the demo and the tests to adopt.
apiVersion: v1
kind: Service
metadata:
  name: old-peers
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app: old }
---
apiVersion: v1
kind: Service
metadata:
  name: old
spec:
  selector: { app: old }
  ports: [{ name: client, port: 2379, targetPort: etcd-client }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: old
spec:
  replicas: 3
  serviceName: old-peers
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: old }
  template:
    metadata:
      labels: { app: old }
    spec:
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, runAsUser: 1001, fsGroup: 1001, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: etcd
          image: gcr.io/etcd-development/etcd:v3.6.17
          command: [/usr/local/bin/etcd]
          env:
            - { name: ETCD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: ETCD_DATA_DIR, value: /data/etcd }
            - { name: ETCD_LISTEN_CLIENT_URLS, value: "http://0.0.0.0:2379" }
            - { name: ETCD_LISTEN_PEER_URLS, value: "http://0.0.0.0:2380" }
            - { name: ETCD_ADVERTISE_CLIENT_URLS, value: "http://$(ETCD_NAME).old-peers:2379" }
            - { name: ETCD_INITIAL_ADVERTISE_PEER_URLS, value: "http://$(ETCD_NAME).old-peers:2380" }
            - name: ETCD_INITIAL_CLUSTER
              value: old-0=http://old-0.old-peers:2380,old-1=http://old-1.old-peers:2380,old-2=http://old-2.old-peers:2380
            - { name: ETCD_INITIAL_CLUSTER_TOKEN, valueFrom: { fieldRef: { fieldPath: metadata.namespace } } }
          ports: [{ name: etcd-client, containerPort: 2379 }]
          # On a busy node, a Pod without a request gets too little CPU for its heartbeats.
          resources: { requests: { cpu: 100m } }
          readinessProbe: { tcpSocket: { port: etcd-client }, periodSeconds: 2 }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          volumeMounts: [{ name: data, mountPath: /data }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 8Gi } } }
