{{- $name := printf "%s-etcd" .Release.Name }}
{{- $domain := printf "%s-headless.%s.svc" $name .Release.Namespace }}
{{- $labels := dict "app.kubernetes.io/name" "etcd" "app.kubernetes.io/instance" .Release.Name | toJson }}
{{- $peers := list }}
{{- range $n := until (int .Values.replicaCount) }}
{{- $peers = append $peers (printf "%s-%d=http://%s-%d.%s:2380" $name $n $name $n $domain) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata: { name: {{ $name }}, labels: {{ $labels }} }
data: { etcd-root-password: {{ .Values.rootPassword | b64enc | quote }} }
---
apiVersion: v1
kind: Service
metadata: { name: {{ $name }}-headless, labels: {{ $labels }} }
spec: { clusterIP: None, publishNotReadyAddresses: true, selector: {{ $labels }} }
---
apiVersion: v1
kind: Service
metadata: { name: {{ $name }}, labels: {{ $labels }}, annotations: {{ toJson .Values.service.annotations }} }
spec:
  selector: {{ $labels }}
  ports:
    - { name: client, port: 2379, targetPort: client }
    - { name: peer, port: 2380, targetPort: peer }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: {{ $name }}, labels: {{ $labels }} }
spec:
  replicas: {{ .Values.replicaCount }}
  serviceName: {{ $name }}-headless
  podManagementPolicy: Parallel
  selector: { matchLabels: {{ $labels }} }
  template:
    metadata: { labels: {{ $labels }} }
    spec:
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, runAsUser: 1001, fsGroup: 1001, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: etcd
          image: {{ .Values.image }}
          command: [/usr/local/bin/etcd]
          args:
            - --name=$(POD)
            - --data-dir=/data/etcd
            - --listen-client-urls=http://0.0.0.0:2379
            - --listen-peer-urls=http://0.0.0.0:2380
            - --advertise-client-urls=http://$(POD).{{ $domain }}:2379,http://{{ $name }}.{{ .Release.Namespace }}.svc:2379
            - --initial-advertise-peer-urls=http://$(POD).{{ $domain }}:2380
            - --initial-cluster={{ join "," $peers }}
          env: [{ name: POD, valueFrom: { fieldRef: { fieldPath: metadata.name } } }]
          ports: [{ name: client, containerPort: 2379 }, { name: peer, containerPort: 2380 }]
          resources: { requests: { cpu: 100m } }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          volumeMounts: [{ name: data, mountPath: /data }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 8Gi } } }
