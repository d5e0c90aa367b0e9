image:
  repository: quorate
  tag: dev
imagePullSecrets: []
# With two, one leads and the other takes over.
replicas: 1
# For a large fleet: one Deployment for each name here, which takes the clusters that match its label selector, such as
# {a: "shard notin (b)", b: "shard=b"}. Empty: one Deployment takes all.
shards: {}
# Only these namespaces, with a Role in each. Empty: all, with a ClusterRole.
namespaces: []
# With a list of namespaces: also a ClusterRole to read nodes. Without it quorate knows no zones, and sees no cordon.
readNodes: false
# More flags, such as --max-concurrent-rollouts=5.
args: []
# Laid over the defaults.
resources: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
crds:
  # The CRDs and their admission policies. They are upgraded with the chart, and stay when it is uninstalled.
  install: true
monitoring:
  # A PodMonitor and the alert rules, where Prometheus' operator is installed.
  enabled: true
  # For these and for the members' PodMonitors, such as release: prometheus.
  labels: {}
  # Put in front of each alert's link, which is docs/troubleshooting.md#...
  runbookBase: ""
