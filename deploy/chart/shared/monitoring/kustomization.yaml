resources:
  - podmonitor.yaml
  - alerts.yaml
