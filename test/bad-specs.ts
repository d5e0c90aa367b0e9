/** Specs as people mistype them, each with what they must be told. Both the policy and the operator are held to it. */
export const BAD_SPECS: [yaml: string, message: string][] = [
  ["version: 3.6", 'spec.version must be a whole version with three numbers: write it like "3.6.17"'],
  ['version: "3.6"', "spec.version must be a whole version"],
  ["version: latest", "spec.version must be a whole version"],
  ["version: 3.4.30", "spec.version must be etcd 3.5.6 or a later 3.x"],
  ["version: 3.5.2", "spec.version must be etcd 3.5.6 or a later 3.x"],
  ["version: 9.9.9", "spec.version must be etcd 3.5.6 or a later 3.x"],
  ["storage: {size: 8GB}", "spec.storage.size must be a quantity of at least 128Mi: write it like 8Gi"],
  ["storage: {size: 8}", "spec.storage.size must be a quantity of at least 128Mi"],
  ["resources: {requests: {cpu: lots}}", "spec.resources.requests.cpu must be a quantity"],
  ["resources: {requests: {cpu: -1}}", "spec.resources.requests.cpu must be a quantity"],
  ["resources: {limits: {memory: 512m}}", "spec.resources.limits.memory must be at least 1Mi"],
  ["options: {data-dir: /tmp}", "spec.options.data-dir is set by quorate"],
  ["options: {force-new-cluster: true}", "spec.options.force-new-cluster is set by quorate"],
  ["options: {--snapshot-count: 5}", "spec.options.--snapshot-count must be a flag's name without the dashes"],
  ["options: {name=x: y}", "spec.options.name=x must be a flag's name"],
  ["options: {cors: [a, b]}", "spec.options.cors must be one string"],
  [`options: {cors: ${"x".repeat(4097)}}`, "spec.options.cors must be one string of at most 4096 characters"],
  ["podTemplate: {spec: {env: [{name: ETCD_NAME, value: x}]}}", "spec.podTemplate.spec.env.ETCD_NAME sets a flag"],
  [
    "options: {log-level: warn}, podTemplate: {spec: {env: [{name: ETCD_LOG_LEVEL}]}}",
    "env.ETCD_LOG_LEVEL sets a flag",
  ],
  ["podTemplate: {metadata: {labels: {team: a b}}}", "spec.podTemplate.metadata.labels.team must be at most 63"],
  [
    "podTemplate: {metadata: {labels: {etcd.quorate.dev/role: leader}}}",
    "must be a valid key outside etcd.quorate.dev/",
  ],
  [
    "rollout: {canary: {metadata: {annotations: {a b: c}}}}",
    "spec.rollout.canary.metadata.annotations.a b must be a valid key",
  ],
];
