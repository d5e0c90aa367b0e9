/** What a hurried administrator does to an adoption. None of it may harm the source. */
import { expect } from "@jest/globals";
import { urlOf } from "../../tools/lab/network.js";
import { until } from "../../tools/lab/until.js";
import { connect } from "../etcd-client.js";
import { conditionIn, type TestCluster } from "./support/cluster.js";
import { api, kubectl } from "./support/kube.js";
import { scenario } from "./support/scenario.js";
import { mutualTLSSource, plainSource, type Source } from "./support/sources.js";

const WITHOUT_OBJECTS = { statefulSetName: undefined, serviceName: undefined };

const madeFor = (cluster: TestCluster) =>
  cluster.kubectl(["get", "all,pvc,secrets,configmaps", "-l", cluster.selector, "-o", "name"]);
const isGone = (cluster: TestCluster) =>
  until(`${cluster.name} is gone`, async () => !(await cluster.get("EtcdCluster", cluster.name)));
const put = (source: Source, key: string, value: string) =>
  until("the source takes a write", () => {
    const client = connect(source.endpoint);
    return client
      .put(key)
      .value(value)
      .exec()
      .finally(() => client.close());
  });

scenario("an adoption refuses a Service and a StatefulSet that only have the source's name", async (s) => {
  const [production, staging] = [await s.handle(), await s.handle("demo", await s.makeNamespace())];
  const [own, other] = await Promise.all(
    [production, staging].map((each) => plainSource(each, { size: 1, isQualified: true })),
  );
  const [ownID, otherID, members] = [await own!.clusterID(), await other!.clusterID(), await other!.members()];
  const mismatch = (kind: string) =>
    `the ${kind} old is not the source's \\(its Pod old-0 answers for cluster ${ownID}`;
  const endpoints = [other!.access.endpoint];
  await own!.adopt({ endpoints, cutover: "Auto" }, { replicas: 1 });
  await production.has("Adopted", "SourceUnfit", new RegExp(`${mismatch("StatefulSet")}.*${mismatch("Service")}`));
  expect([await other!.members(), await madeFor(production)]).toEqual([members, ""]);

  // Nor can the names be added once the check has passed.
  await own!.adopt({ endpoints, ...WITHOUT_OBJECTS }, { replicas: 1 });
  await production.has("Adopted", "AwaitingCutover");
  await own!.adopt({ endpoints, cutover: "Auto" }, { replicas: 1 });
  await production.has(
    "Adopted",
    "SourceUnfit",
    new RegExp(`cutover cannot continue.*the source is cluster ${otherID}`),
  );
  expect([await own!.clusterID(), (await production.get("StatefulSet", "old")).spec.replicas]).toEqual([ownID, 1]);
  await production.kubectl(["delete", "etcdclusters", "demo"]);
});

scenario("of two EtcdClusters that adopt one source at once, one is refused", async (s) => {
  const clusters = [await s.handle(), await s.handle("demo", await s.makeNamespace())];
  const source = await plainSource(clusters[0]!, { size: 2, isQualified: true });
  const spec = { ...source.spec, replicas: 1, adopt: { ...source.spec.adopt, ...WITHOUT_OBJECTS } };
  const items = clusters.map(({ namespace, name }) => ({
    apiVersion: "etcd.quorate.dev/v1alpha1",
    kind: "EtcdCluster",
    metadata: { namespace, name },
    spec,
  }));
  await kubectl(["apply", "-f", "-"], { apiVersion: "v1", kind: "List", items });
  const withReason = (reason: string) =>
    clusters.find(({ status }) => conditionIn(status, "Adopted")?.reason === reason);
  const [winner, loser] = await until("one has joined and the other is refused", () => {
    const both = [withReason("AwaitingCutover"), withReason("SourceUnfit")];
    return both.every(Boolean) && !both[1]!.status.clusterID && both;
  });
  await loser!.has("Adopted", "SourceUnfit", new RegExp(`the EtcdCluster ${winner!.namespace}/demo`));
  expect((await source.members()).map(({ name }) => name)).toEqual([expect.stringMatching(/^demo-/), "old-0", "old-1"]);
  expect(await loser!.names("PersistentVolumeClaim")).toEqual([]);
  for (const cluster of [loser!, winner!]) await cluster.kubectl(["delete", "etcdclusters", "demo"]);
});

scenario("deleting the EtcdCluster during the cutover of an adoption gives the source its clients back", async (s) => {
  const cluster = await s.handle();
  const source = await plainSource(cluster, { size: 2 });
  const [members, { spec: routing }] = [await source.members(), await cluster.get("Service", "old")];
  // Without the StatefulSet's name, the cutover waits for a person after it has switched the Service.
  await source.adopt({ statefulSetName: undefined, cutover: "Auto" }, { replicas: 2, terminationPolicy: "Delete" });
  await cluster.has("Adopted", "CuttingOver", /^Stop old-1 now/);
  expect((await cluster.says("SourceChanged")).join()).toContain('Its selector was {"app":"old"}');
  await expect(kubectl(["delete", "namespace", s.namespace, "--dry-run=server"])).rejects.toThrow("is in the cutover");
  await expect(
    cluster.kubectl(["delete", "etcdclusters", "demo", "--cascade=foreground", "--dry-run=server"]),
  ).rejects.toThrow("--cascade=background");

  await cluster.kubectl(["delete", "etcdclusters", "demo", "--wait=false"]);
  await isGone(cluster);
  expect([await source.members(), (await cluster.get("Service", "old")).spec]).toEqual([members, routing]);
  await put(source, "after", "the deletion");
});

scenario("deleting the namespace of an adoption leaves no member in a source elsewhere", async (s) => {
  const [home, cluster] = [await s.handle(), await s.handle("demo", await s.makeNamespace())];
  const source = await plainSource(home, { size: 2, isQualified: true });
  await source.enableAuth("their password");
  const members = await source.members();
  await cluster.putSecret("old-root", { password: "their password" });
  await cluster.apply({ ...source.spec, replicas: 1, adopt: { ...source.spec.adopt, ...WITHOUT_OBJECTS } });
  await cluster.has("Adopted", "AwaitingCutover");
  await kubectl(["delete", "namespace", cluster.namespace, "--wait=false"]);
  await isGone(cluster);
  expect(await source.members()).toEqual(members);
  // Kubernetes empties a namespace one kind at a time, in no fixed order.
  await until("root's Secret is gone", async () => !(await cluster.get("Secret", "old-root")));
});

scenario("an adoption does not hold up the deletion of a namespace that its source is in", async (s) => {
  const cluster = await s.handle();
  const source = await plainSource(cluster, { size: 1 });
  await source.adopt({ statefulSetName: undefined }, { replicas: 1 });
  await cluster.has("Adopted", "AwaitingCutover");
  await kubectl(["delete", "namespace", s.namespace, "--wait=false"]);
  await isGone(cluster);
  expect((await api.list({ kind: "EtcdCluster", namespace: s.namespace })).items).toEqual([]);
});

scenario("taking adopt out after the check makes no cluster", async (s) => {
  const cluster = await s.handle();
  const source = await plainSource(cluster, { size: 1 });
  await source.adopt({ checkOnly: true }, { replicas: 1 });
  await cluster.has("Adopted", "Checked");
  await cluster.patch({ adopt: null });
  await cluster.has("Ready", "Withdrawn");
  await cluster.patch({ replicas: 3 });
  await cluster.has("Ready", "Withdrawn");
  expect(await madeFor(cluster)).toBe("");
});

scenario("an adoption keeps its copy of the data when the source starts again on an empty volume", async (s) => {
  const cluster = await s.handle();
  const source = await plainSource(cluster, { size: 1 });
  for (const value of ["old", "precious"]) await put(source, "k", value);
  await source.adopt({}, { replicas: 1 });
  await cluster.has("Adopted", "AwaitingCutover");
  await cluster.has("MemberJoin", "AwaitingCutover");
  await cluster.kubectl(["delete", "pvc/data-old-0", "pod/old-0"]);
  await cluster.has("Adopted", "SourceUnfit", /the PVC demo-0 contains data that the source does not have/);
  const restore = { volume: { claimName: "demo-0", path: "data/member/snap/db" }, skipHashCheck: true };
  expect(await (await s.cluster({ replicas: 1, restore }, "copy")).read("k")).toBe("precious");
});

scenario("an adoption sends no password to an http URL that a source with TLS advertises", async (s) => {
  const cluster = await s.handle();
  const source = await mutualTLSSource(cluster, {
    size: 1,
    variables: {
      ETCD_LISTEN_CLIENT_URLS: "https://0.0.0.0:2379,http://0.0.0.0:2378",
      ETCD_ADVERTISE_CLIENT_URLS: "http://old-0.old-peers:2378",
    },
  });
  await source.enableAuth("their password");
  await cluster.putSecret("old-root", source.access as Record<string, string>);
  const { podIP } = (await cluster.get("Pod", "old-0")).status;
  await source.adopt({ checkOnly: true });
  await cluster.has("Adopted", "Checked");
  // Over TLS the certificate makes the operator root, so any login came by the other port.
  const metrics = await (await fetch(`${urlOf(podIP, 2378)}/metrics`)).text();
  expect(/^grpc_server_started_total\{grpc_method="Authenticate".*\} (\d+)/m.exec(metrics)?.[1] ?? "0").toBe("0");
});

scenario("a withdrawn adoption keeps no key of the source's CAs", async (s) => {
  const cluster = await s.handle();
  const source = await mutualTLSSource(cluster, { size: 1 });
  await source.adopt({}, { replicas: 1 });
  await cluster.has("Adopted", "AwaitingCutover");
  expect(await cluster.names("Secret")).toContain("demo-keyring");
  await cluster.kubectl(["delete", "etcdclusters", "demo", "--wait=false"]);
  await isGone(cluster);
  expect(await cluster.names("Secret")).toEqual([]);
  expect((await cluster.get("Secret", "old-root")).metadata.finalizers).toEqual([]);
});

scenario("the check of an adoption finds the v2 API, automatic TLS, higher limits and a minor upgrade", async (s) => {
  const cluster = await s.handle();
  const variables = { ETCD_ENABLE_V2: "true", ETCD_PEER_AUTO_TLS: "true", ETCD_MAX_TXN_OPS: "1024" };
  const source = await plainSource(cluster, { size: 1, version: "3.5.37", peerScheme: "https", variables });
  await cluster.kubectl(["apply", "-f", "deploy/examples/adopt.yaml"]);
  const { message } = conditionIn(await cluster.has("Adopted", "SourceUnfit", /v2 API/), "Adopted");
  const causes = ["--peer-auto-tls", "spec.options.max-txn-ops", "set spec.version to 3.5.37"];
  expect(causes.filter((cause) => !message.includes(cause))).toEqual([]);
  expect(message).not.toMatch(/name their CA|max-request-bytes/);

  await cluster.patch({ version: "3.5.37", options: { "enable-v2": true, "max-txn-ops": 1024 } });
  const rest = conditionIn(await cluster.has("Adopted", "SourceUnfit", /--peer-auto-tls/), "Adopted");
  expect(rest.message).not.toMatch(/v2 API|max-txn-ops|spec\.version/);

  // This is where an API server keeps the EtcdCluster.
  const key = `/registry/etcd.quorate.dev/etcdclusters/${s.namespace}/demo`;
  await put(source, key, JSON.stringify(await cluster.get("EtcdCluster", "demo")));
  await cluster.has("Adopted", "SourceUnfit", /stores the Kubernetes cluster that quorate runs in/);
});
