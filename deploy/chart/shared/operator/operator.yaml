apiVersion: v1
kind: Namespace
metadata:
  name: quorate-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: quorate
  namespace: quorate-system
  labels:
    app.kubernetes.io/name: quorate
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: quorate
  template:
    metadata:
      labels:
        app.kubernetes.io/name: quorate
    spec:
      serviceAccountName: quorate
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      # A deleted member Pod waits for the operator, so the operator leaves a dead node sooner than the usual 5 minutes.
      tolerations:
        - { key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 15 }
        - { key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 15 }
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: quorate
      containers:
        - name: quorate
          image: quorate
          imagePullPolicy: IfNotPresent
          args: [--leader-elect, --http-port=8080]
          ports:
            - { name: http, containerPort: 8080 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 3
            timeoutSeconds: 3
          env:
            - name: POD_UID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.uid
          resources:
            requests:
              cpu: 200m
              memory: 256Mi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
