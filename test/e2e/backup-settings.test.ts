import { expect } from "@jest/globals";
import fc from "fast-check";
import { S3_LOGIN } from "../../tools/lab/network.js";
import { until } from "../../tools/lab/until.js";
import { BAD_SCHEDULES, isGood, schedules } from "../schedules.js";
import { ageKey, backUp, bucketFor, pvcFor } from "./support/backups.js";
import { scenario } from "./support/scenario.js";

const manifest = (backup: object, name = "demo") => ({
  apiVersion: "etcd.quorate.dev/v1alpha1",
  kind: "EtcdCluster",
  metadata: { name },
  spec: { backup: { destination: { volume: { claimName: "a" } }, ...backup } },
});
const DRY_RUN = ["create", "--dry-run=server", "-f", "-"];

scenario("a bad schedule is refused at apply, and no good one is", async (s) => {
  const { kubectl } = await s.handle();
  for (const [schedule, message] of BAD_SCHEDULES)
    await expect(kubectl(DRY_RUN, manifest({ schedule }))).rejects.toThrow(message);
  const good = fc.sample(schedules, { seed: 2, numRuns: 400 }).filter(isGood);
  const items = good.map((schedule, n) => manifest({ schedule }, `good-${n}`));
  const output = await kubectl(DRY_RUN, { apiVersion: "v1", kind: "List", items });
  expect(output.match(/created/g)).toHaveLength(good.length);
});

scenario("a missing PVC or Secret is named before the first backup, and kubectl get shows it", async (s) => {
  const cluster = await s.cluster({ replicas: 1, backup: { destination: { volume: { claimName: "fiels" } } } });
  const aim = (destination: object) => cluster.patch({ backup: { destination: { volume: null, ...destination } } });
  await cluster.has("BackupReady", "DestinationInvalid", /the PVC fiels does not exist/);
  expect(await cluster.kubectl(["get", "etcd"])).toMatch(/REASON +BACKUP .*\n.*ClusterReady +DestinationInvalid/);
  await pvcFor(cluster, "fiels");
  await cluster.has("BackupReady", "NoBackupYet");

  await aim({ volume: { claimName: "demo-0" } });
  await cluster.has("BackupReady", "DestinationInvalid", /demo-0 is the volume of an etcd member/);
  expect((await backUp(cluster, "onto-a-member")).message).toMatch(/demo-0 is the volume of an etcd member/);

  const { s3 } = await bucketFor(cluster);
  await aim({ s3: { ...s3, credentialsSecretName: "login" } });
  await cluster.has("BackupReady", "DestinationInvalid", /the Secret login does not exist/);
  await cluster.putSecret("login", { AWS_ACCESS_KEY_ID: "a", secret: "b" });
  await cluster.has("BackupReady", "DestinationInvalid", /login has no value for AWS_SECRET_ACCESS_KEY/);
});

scenario("encryption without a recipient writes nothing", async (s) => {
  const cluster = await s.handle();
  const bucket = await bucketFor(cluster);
  const encryption = { identitySecretName: "age" };
  await cluster.apply({ replicas: 1, backup: { destination: { s3: bucket.s3 }, encryption } });
  await cluster.ready();
  const { phase, message } = await backUp(cluster, "plaintext");
  expect([phase, message, await bucket.keys()]).toEqual(["Failed", expect.stringMatching(/has no recipients/), []]);
  await cluster.has("BackupReady", "DestinationInvalid", /has no recipients/);
  for (const writer of [{ schedule: "@daily" }, { continuous: { enabled: true } }, { beforeUpgrade: true }])
    await expect(cluster.patch({ backup: writer })).rejects.toThrow("encryption needs recipients");

  const { recipient } = await ageKey();
  await cluster.patch({ backup: { encryption: { recipients: [`${recipient.slice(0, -6)}qqqqqq`] } } });
  await cluster.has("BackupReady", "DestinationInvalid", /recipient 1 .* has a typing error/);
  await cluster.patch({ backup: { encryption: { recipients: [`\uFEFF${recipient}\r\n`] } } });
  expect((await backUp(cluster, "encrypted")).key).toMatch(/\.db\.age$/);
});

scenario("credentials and a CA work as an editor on Windows saves them", async (s) => {
  const cluster = await s.cluster({ replicas: 1 });
  const bucket = await bucketFor(cluster);
  const saved = (text: string) => `\uFEFF${text.trim().replaceAll(/^.*$/gm, " $& \r")}\n`;
  await cluster.putSecret("s3", {
    AWS_ACCESS_KEY_ID: saved(S3_LOGIN.accessKeyId),
    AWS_SECRET_ACCESS_KEY: saved(S3_LOGIN.secretAccessKey),
    AWS_SESSION_TOKEN: "\n",
  });
  await cluster.putSecret("s3-ca", { "ca.crt": saved((await cluster.secret("s3-ca"))["ca.crt"]) });
  await cluster.patch({ backup: { retrySeconds: 0, destination: { s3: bucket.overTLS } } });
  expect(await backUp(cluster, "first")).toMatchObject({ phase: "Succeeded", message: "" });
});

scenario("a backup's description has the cluster's spec and lineage, and no secret", async (s) => {
  const cluster = await s.handle();
  const bucket = await bucketFor(cluster);
  const podTemplate = { metadata: { annotations: { a: "hunter2" } }, spec: { env: [{ name: "A", value: "hunter2" }] } };
  const backup = { destination: { s3: { ...bucket.s3, prefix: "$(HOME)" } }, podTemplate };
  await cluster.apply({ replicas: 1, version: "3.7.5", podTemplate, backup });
  await cluster.ready();
  const { key } = await backUp(cluster, "first");
  const text = String(await bucket.get(key.replace(/db$/, "json")));
  const { spec, lineage } = JSON.parse(text);
  expect(spec).toMatchObject({ replicas: 1, version: "3.7.5", backup: { destination: backup.destination } });
  expect([lineage, text.includes("hunter2")]).toEqual([cluster.status.lineage, false]);
  expect(await cluster.kubectl(DRY_RUN, { ...manifest({}, "again"), spec })).toMatch("created");
  await until("its Job is deleted", async () => (await cluster.kubectl(["get", "jobs", "-o", "name"])).trim() === "");
});

scenario(
  "a backup that is deleted with --cascade=orphan keeps its file, even if the operator misses that",
  async (s) => {
    const cluster = await s.cluster({ replicas: 1 });
    const bucket = await bucketFor(cluster);
    const spec = { destination: { s3: bucket.s3 }, deletionPolicy: "Delete" };
    const [seen, missed] = [await backUp(cluster, "seen", spec), await backUp(cluster, "missed", spec)];
    await backUp(cluster, "deleted", spec);
    await cluster.kubectl(["delete", "etcdbackup", "seen", "--cascade=orphan"]);
    // This is all that remains of an orphaning once Kubernetes has carried it out.
    const dependent = "jsonpath={.metadata.annotations.etcd\\.quorate\\.dev/dependent}";
    const configMap = await cluster.kubectl(["get", "etcdbackup", "missed", "-o", dependent]);
    await cluster.kubectl([
      "patch",
      "configmap",
      configMap,
      "--type=merge",
      "-p",
      '{"metadata":{"ownerReferences":null}}',
    ]);
    await cluster.kubectl(["delete", "etcdbackup", "missed", "deleted"]);
    expect((await bucket.keys()).filter((key) => !key.endsWith(".json")).sort()).toEqual([seen.key, missed.key]);
  },
);
