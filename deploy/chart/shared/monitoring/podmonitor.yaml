apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: quorate
  namespace: quorate-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: quorate
  podMetricsEndpoints:
    # The label "namespace" is that of the cluster, and not that of the operator.
    - { port: http, honorLabels: true }
