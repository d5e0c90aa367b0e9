import { expect } from "@jest/globals";
import { BAD_SPECS } from "../../bad-specs.js";
import { scenario } from "../support/scenario.js";

const manifest = (spec: string, name = "demo") =>
  `apiVersion: etcd.quorate.dev/v1alpha1\nkind: EtcdCluster\nmetadata: {name: ${name}}\nspec: ${spec}\n`;

const REFUSED_BY_SCHEMA = [
  ["replicas: 10", "spec.replicas in body should be less than or equal to 9"],
  ["replica: 3", 'unknown field "spec.replica"'],
  ["tls: {mode: auto}", 'spec.tls.mode: Unsupported value: "auto"'],
  ["repair: {joinTimeoutSeconds: 1}", "spec.repair.joinTimeoutSeconds in body should be greater than or equal to 5"],
  ["image: {repository: 'etcd:v3.6.17'}", "must have no tag or digest: set spec.version"],
  ["services: [{name: client}]", "'client' and numbers name quorate's own Services"],
  ["services: [{name: '1'}]", "'client' and numbers name quorate's own Services"],
  ["tls: {extraSANs: ['https://etcd.example.com']}", "must be a host name or an IP address"],
  ["tls: {extraSANs: ['10.0.0.1:2379']}", "must be a host name or an IP address"],
  ["backup: {schedule: '0 * * * *'}", "a schedule needs a destination"],
  ["backup: {schedule: hourly, destination: {volume: {claimName: a}}}", "must have cron's five fields"],
  ["backup: {destination: {}}", "must have exactly one of s3, gcs, azure, volume"],
  ["backup: {destination: {s3: {bucket: 's3://b'}}}", "must be the bucket's name alone"],
  ["backup: {destination: {s3: {bucket: b, endpoint: 'minio:9000'}}}", "must be a URL like"],
  ["backup: {destination: {volume: {claimName: a, path: ../x}}}", "must be a plain path"],
  ["backup: {retention: {maxAge: 1w}}", "write it like 30d"],
  ["restore: {backupName: a, volume: {claimName: a}}", "must have exactly one of backupName, s3, gcs, azure, volume"],
  ["restore: {pointInTime: {revision: 5, latest: true}}", "must have exactly one of time, revision, latest"],
  ["restore: {pointInTime: {revision: 0}}", "spec.restore.pointInTime.revision"],
  ["restore: {pointInTime: {time: '12:00'}}", "must be of type date-time"],
  ["backup: {continuous: {enabled: true}}", "a continuous backup needs a destination"],
  ["backup: {encryption: {recipients: [AGE-SECRET-KEY-1X]}}", "must be one public key of age"],
  ["backup: {destination: {s3: {bucket: b, storageClass: GLACIER}}}", "whose files can be read at once"],
  ["backup: {destination: {gcs: {bucket: 'gs://b'}}}", "without gs:// or a path"],
  ["auth: {users: [{name: root}]}", "and not root"],
  ["services: [{name: a, nodePort: 30000}]", "nodePort needs the type NodePort or LoadBalancer"],
  ["services: [{name: a, clusterIP: None, port: 80}]", "its port must be 2379"],
  ["services: [{name: a, fullName: Etcd}]", "must be a letter, then letters"],
  ["networkPolicy: {clients: [{}]}", "must have an ipBlock, or else a podSelector"],
  ["placement: {spread: required}", 'spec.placement.spread: Unsupported value: "required"'],
  ["services: [{name: a}, {name: a}]", "spec.services[1]: Duplicate value"],
];

scenario("bad input: kubectl apply names the field and the cause", async (s) => {
  const cluster = await s.handle();
  const apply = (text: string) => cluster.kubectl(["apply", "--dry-run=server", "-f", "-"], text);
  for (const [spec, message] of [...BAD_SPECS, ...REFUSED_BY_SCHEMA])
    await expect(apply(manifest(`{${spec}}`))).rejects.toThrow(message);
  await expect(apply(manifest("{}", "x".repeat(41)))).rejects.toThrow("at most 40 characters");
  await expect(apply(manifest("{}", "my.etcd"))).rejects.toThrow("must start with a letter and have no dots");
  for (const spec of [
    "",
    "{storage: , options: , resources: }",
    "{tls: {caSecretName: null}, maintenance: {quota: null}}",
    "{storage: {volumeAttributesClassName: null}, tls: {serverSecretName: null}, auth: {rootPasswordSecretName: null}}",
    "{backup: {destination: {s3: {bucket: b, serverSideEncryption: null, kmsKeyID: null, storageClass: null}}}}",
    "{backup: {encryption: {recipients: [], identitySecretName: null}}, restore: {backupName: a, pointInTime: null}}",
    "{podTemplate: {spec: {containers: [], schedulerName: null, dnsPolicy: null, dnsConfig: null}}}",
    "{services: [{name: a, fullName: null, nodePort: null, loadBalancerSourceRanges: [], trafficDistribution: null}]}",
  ])
    expect(await apply(manifest(spec))).toMatch("created");
});

scenario("an unwise version is taken, with a warning at kubectl apply and in status", async (s) => {
  const cluster = await s.handle();
  const apply = (version: string) =>
    cluster.kubectl(["apply", "--warnings-as-errors", "-f", "-"], manifest(`{replicas: 0, version: ${version}}`));
  await apply("3.5.31");
  await expect(apply("3.6.17")).rejects.toThrow(/Warning: .*3.5.32 or a later 3.5.*configured/s);
  await expect(apply("v3.6.3")).rejects.toThrow(/Warning: .*3.6.0 to 3.6.3.*configured/s);
  await cluster.has("ProvisioningStarted", "PreCheckSucceed", /Warning: etcd 3.6.0 to 3.6.3/);
  await apply("3.6.4");
});

const AS_TYPED = `
  replicas: 1
  version: v3.6.17
  storage:
    size: 0.5Gi
    storageClassName:
  resources:
    requests: {cpu: 0.05, memory: 0.25Gi}
    limits: {cpu: 1, memory: 0.5Gi}
  options:
    snapshot-count: 20000
    quota-backend-bytes: 8589934592
    enable-pprof: true
    host-whitelist: "$(ETCD_INITIAL_CLUSTER_STATE).example; rm -rf"`;

scenario("a manifest as people type it works, at the longest name", async (s) => {
  const name = "x".repeat(40);
  const cluster = await s.handle(name);
  await cluster.kubectl(["apply", "--server-side", "-f", "-"], manifest(AS_TYPED, name));
  await cluster.ready();
  const [{ spec }] = cluster.pods;
  expect(spec.containers[0].image).toBe("gcr.io/etcd-development/etcd:v3.6.17");
  expect(spec.containers[0].resources).toEqual({
    requests: { cpu: "50m", memory: "256Mi" },
    limits: { cpu: "1", memory: "512Mi" },
  });
  expect((await cluster.list("PersistentVolumeClaim"))[0].spec.resources.requests.storage).toBe("512Mi");
  const log = await cluster.kubectl(["logs", `${name}-0`]);
  for (const flag of ["--snapshot-count=20000", "--quota-backend-bytes=8589934592", "--enable-pprof=true"])
    expect(log).toContain(flag);
  expect(log).toContain("--host-whitelist=$(ETCD_INITIAL_CLUSTER_STATE).example; rm -rf");
  await expect(cluster.patch({ tls: { mode: "Disabled" } })).rejects.toThrow("TLS cannot be turned off again");
});

scenario("what only the operator can know gives PreCheckFailed, and the cluster runs on", async (s) => {
  const cluster = await s.cluster({ replicas: 1 });
  const { runs } = cluster;
  await cluster.patch({ resources: { limits: { memory: "128Mi" } } });
  await cluster.shows("ProvisioningStarted", "PreCheckFailed", /must be less than or equal to memory limit/);
  await cluster.apply({
    replicas: 1,
    resources: { requests: { cpu: "100m", memory: "256Mi" }, limits: null },
    podTemplate: { spec: { affinity: { nodeAfinity: {} } } },
  });
  await cluster.shows("Ready", "PreCheckFailed", /unknown field "spec.affinity.nodeAfinity"/);
  expect(await cluster.etcdctl(["put", "still", "here"])).toBe("OK\n");

  await cluster.patch({
    podTemplate: { spec: { affinity: null, containerSecurityContext: { allowPrivilegeEscalation: true } } },
  });
  await cluster.shows("ApplyResources", "ApplyResourcesFailed", /violates PodSecurity "restricted/);
  await cluster.patch({ podTemplate: null });
  await cluster.ready();
  expect(cluster.runs).toEqual(runs);
});
