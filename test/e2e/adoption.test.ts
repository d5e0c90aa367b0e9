import { expect } from "@jest/globals";
import { until } from "../../tools/lab/until.js";
import { backUp, pvcFor } from "./support/backups.js";
import { conditionIn, type TestCluster } from "./support/cluster.js";
import { goClient } from "./support/go-client.js";
import { pluginFromSource } from "./support/plugin.js";
import { BRISK, rolledOut } from "./support/rollouts.js";
import { scenario } from "./support/scenario.js";
import { adopted, chartLikeSource, hostSource, mutualTLSSource, plainSource, type Source } from "./support/sources.js";
import { wipe } from "./support/volumes.js";

const votersIn = (status, state: string) =>
  status.members.filter((member) => member.memberJoined && (member.state === "Source") === (state === "Source")).length;

/** The source has been the majority until the cutover, and the cluster is the same. */
async function expectTakenOver(cluster: TestCluster, source: Source, clusterID: string, size = 3) {
  await adopted(cluster, source);
  await cluster.expectWhole(size);
  for (const member of Object.keys(cluster.ids))
    await until(`the PVC ${member} records its address`, async () => {
      const { annotations } = (await cluster.get("PersistentVolumeClaim", member)).metadata;
      return JSON.parse(annotations["etcd.quorate.dev/address"] ?? "{}").peerURL === cluster.peerURL(member);
    });
  const statuses = cluster.history.flatMap(({ status }) => (status?.clusterID ? [status] : []));
  const before = statuses.filter((status) =>
    ["Joining", "AwaitingCutover"].includes(conditionIn(status, "Adopted").reason),
  );
  expect(before.length).toBeGreaterThan(0);
  expect(before.filter((status) => votersIn(status, "ours") >= votersIn(status, "Source"))).toEqual([]);
  expect(new Set([...statuses.map((status) => status.clusterID), await source.clusterID()])).toEqual(
    new Set([clusterID]),
  );
  if (!source.spec.adopt.statefulSetName) return;
  expect((await cluster.get("StatefulSet", "old")).spec.replicas).toBe(0);
  expect((await cluster.get("PersistentVolumeClaim", "data-old-0")).metadata.deletionTimestamp).toBeUndefined();
}

async function expectLikeAnyOther(cluster: TestCluster) {
  const [lost = ""] = cluster.followers;
  await wipe(cluster, lost);
  await cluster.reaches("is repaired", ({ reason }) => reason === "ClusterReady" && !cluster.ids[lost]);
  await cluster.patch({ version: "3.7.5", rollout: BRISK });
  expect((await rolledOut(cluster)).version).toBe("3.7.5");
  await pvcFor(cluster, "snapshots");
  const destination = { volume: { claimName: "snapshots" } };
  expect(await backUp(cluster, "now", { destination })).toMatchObject({ phase: "Succeeded" });
}

async function expectOwnPeerCA(cluster: TestCluster) {
  await cluster.has("CertificatesReady", "CertificatesValid");
  await cluster.expectWhole(3);
  const own = (await cluster.secret("demo-peer-ca"))["tls.crt"];
  for (const member of Object.keys(cluster.ids))
    expect((await cluster.secret(`${member}-tls`))["peer-ca.crt"]).toBe(own);
  expect(JSON.parse((await cluster.secret("demo-keyring"))["keyring.json"]!).peer.trusted).toEqual([own]);
}

scenario("a plain StatefulSet is checked, adopted and then upgraded", async (s) => {
  const cluster = await s.handle();
  const source = await plainSource(cluster, { version: "3.5.37" });
  const [clusterID, members, expectNothingLost] = [
    await source.clusterID(),
    await source.members(),
    await goClient(s, source.access),
  ];
  await cluster.kubectl(["apply", "-f", "deploy/examples/adopt.yaml"]);
  await cluster.has("Adopted", "SourceUnfit", /default 3\.6\.17.*set spec\.version to 3\.5\.37/);
  await cluster.patch({ version: "3.5.37" });
  await cluster.has("Adopted", "Checked", /3\.5\.37, with the members old-.*of 2048 MiB.*TLS is off.*no alarm/);
  expect(await source.members()).toEqual(members);
  expect(await cluster.kubectl(["get", "all,pvc,secrets,configmaps", "-l", cluster.selector])).toBe("");

  await cluster.patch({ adopt: { checkOnly: false }, rollout: BRISK });
  const { members: joined } = await cluster.has("Ready", "AwaitingCutover", new RegExp(`cutover=${clusterID}`));
  expect(joined.map(({ state, version }) => `${state} ${version}`)).toEqual([
    ...Array(2).fill("Voter 3.5.37"),
    ...Array(3).fill("Source 3.5.37"),
  ]);
  await cluster.request("cutover", "123abc");
  expect(await cluster.says("RequestIgnored")).toEqual([
    expect.stringContaining(`the source's cluster ID is ${clusterID}`),
  ]);

  expect(await pluginFromSource(s.namespace)(["cutover", "demo", "--yes"])).toContain("Accepted");
  await expectTakenOver(cluster, source, clusterID);
  expect(cluster.status.version).toBe("3.5.37");
  await cluster.patch({ version: "3.6.17" });
  expect((await rolledOut(cluster)).version).toBe("3.6.17");
  await expectLikeAnyOther(cluster);
  await expectNothingLost();
});

scenario("a source like the Bitnami chart is adopted, with its password, stop hook and start script", async (s) => {
  const cluster = await s.handle();
  const source = await chartLikeSource(cluster);
  const [clusterID, expectNothingLost] = [await source.clusterID(), await goClient(s, source.access)];
  await source.adopt({ secretName: undefined }, { auth: {} });
  await cluster.has("Adopted", "SourceUnreachable", /user name is empty\. .*spec\.adopt\.secretName/);
  await source.adopt({}, { auth: {} });
  await cluster.has("Adopted", "SourceUnfit", /authentication is on: set spec\.auth\.enabled to true/);
  await source.adopt();
  await cluster.has("Adopted", "AwaitingCutover");

  // Its hook takes this member out, and its script adds it back under a new ID. It must be a follower: a leader that
  // leaves so causes an election just as its clients log in elsewhere, and clientv3 then ends their watches.
  const { name, id } = cluster.status.members.find(
    ({ state, name }) => state === "Source" && name !== cluster.status.leader,
  );
  await cluster.kubectl(["delete", "pod", name]);
  await cluster.reaches(
    `has ${name} back`,
    ({ reason }) => reason === "AwaitingCutover" && (cluster.ids[name] ?? id) !== id,
  );
  cluster.history.splice(0, cluster.history.length - 1);
  await cluster.request("cutover", clusterID);
  await expectTakenOver(cluster, source, clusterID);
  await cluster.has("UsersReady", "UsersApplied");
  await expectLikeAnyOther(cluster);
  await expectNothingLost();
});

scenario("a source with mutual TLS is adopted, and its peer CA is then trusted no longer", async (s) => {
  const cluster = await s.handle();
  const source = await mutualTLSSource(cluster);
  const [clusterID, expectNothingLost] = [await source.clusterID(), await goClient(s, source.access)];
  await source.adopt({ peerCASecretName: "old-ca" }, { tls: {} });
  await cluster.has("Adopted", "SourceUnfit", /does not contain the CA that signed.*would not trust quorate's CA/);
  await source.adopt({ cutover: "Auto" });
  await expectTakenOver(cluster, source, clusterID);
  await expectOwnPeerCA(cluster);
  await expectLikeAnyOther(cluster);
  await expectNothingLost();
});

scenario(
  "processes on hosts are adopted: a joiner that they cannot reach is rolled back, and status says which to stop",
  async (s) => {
    const cluster = await s.handle();
    const source = await hostSource(s, cluster, 7140);
    const [clusterID, members, expectNothingLost] = [
      await source.clusterID(),
      await source.members(),
      await goClient(s, source.access),
    ];
    await source.adopt({ peerAddress: "Name" }, { repair: { joinTimeoutSeconds: 20 } });
    await cluster.says("JoinRolledBack");
    await cluster.shows("Ready", "PeerUnreachable");
    expect((await source.members()).filter(({ isLearner }) => !isLearner)).toEqual(members);
    await source.adopt({ cutover: "Auto" });
    await expectTakenOver(cluster, source, clusterID);
    await expectOwnPeerCA(cluster);
    await expectLikeAnyOther(cluster);
    await expectNothingLost();
  },
);

scenario(
  "an adoption is given up, by taking adopt out and by deleting the resource, and the source is whole",
  async (s) => {
    const cluster = await s.handle();
    const source = await plainSource(cluster);
    const [members, expectNothingLost] = [await source.members(), await goClient(s, source.access)];
    await source.adopt();
    await cluster.has("Adopted", "AwaitingCutover");
    await cluster.patch({ adopt: null });
    await cluster.has("Ready", "Withdrawn");
    expect([await source.members(), await cluster.names("PersistentVolumeClaim")]).toEqual([members, []]);

    await source.adopt();
    await cluster.has("Adopted", "AwaitingCutover");
    // Losing all of ours, and the stored state with them, costs the source nothing.
    await cluster.pause();
    await cluster.kubectl(["delete", "pods,configmaps", "-l", cluster.selector]);
    expect(await source.members()).toHaveLength(5);
    await cluster.kubectl(["delete", "etcdclusters", "demo"]);
    expect([await source.members(), await cluster.names("PersistentVolumeClaim")]).toEqual([members, []]);
    await expectNothingLost();
  },
);

scenario("a source of one is adopted by a cluster of one, and has the only vote until the cutover", async (s) => {
  const cluster = await s.handle();
  const source = await plainSource(cluster, { size: 1, version: "3.5.6" });
  const [clusterID, expectNothingLost] = [await source.clusterID(), await goClient(s, source.access)];
  await source.adopt({}, { replicas: 1, version: "3.5.6" });
  await cluster.has("Adopted", "AwaitingCutover");
  expect((await source.members()).map(({ name, isLearner }) => [name, isLearner])).toEqual([
    ["demo-0", true],
    ["old-0", false],
  ]);
  await cluster.request("cutover", clusterID);
  await expectTakenOver(cluster, source, clusterID, 1);
  await expectNothingLost();
});

scenario("a source without TLS is adopted by a cluster with TLS, whose peers change over afterwards", async (s) => {
  const cluster = await s.handle();
  const source = await plainSource(cluster, { size: 2, version: "3.5.15" });
  const [clusterID, expectNothingLost] = [await source.clusterID(), await goClient(s, source.access)];
  await source.adopt({ cutover: "Auto" }, { version: "3.5.15", tls: { plaintextClients: "Allowed" } });
  await expectTakenOver(cluster, source, clusterID);
  expect(cluster.status.endpoint).toMatch(/^https:/);
  await expectNothingLost();
});

scenario("a source that cannot be adopted is not touched, and status says what to do about each thing", async (s) => {
  const cluster = await s.handle();
  const source = await plainSource(cluster, {
    size: 1,
    version: "3.7.5",
    variables: { ETCD_QUOTA_BACKEND_BYTES: String(4 * 2 ** 30) },
  });
  const members = await source.members();
  await expect(source.adopt({ endpoints: ["old:2379"] })).rejects.toThrow("must be one URL such as");
  await source.adopt({ endpoints: ["http://misspelt:2379"] });
  await cluster.has("Ready", "SourceUnreachable", /misspelt.*spec\.adopt\.endpoints/);

  const policy = { spec: { persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" } } };
  await cluster.kubectl(["patch", "statefulset", "old", "-p", JSON.stringify(policy)]);
  const spec = { selector: { "app.kubernetes.io/name": "etcd" }, ports: [{ port: 2379 }] };
  await cluster.kubectl(["create", "-f", "-"], {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "any-etcd" },
    spec,
  });
  await source.adopt({ serviceName: "old-peers" }, { tls: {} });
  const { message } = conditionIn(await cluster.has("Adopted", "SourceUnfit"), "Adopted");
  const remedies = [
    "set that to 3.7.5",
    "quota to 4096Mi",
    "plaintextClients",
    "the Service any-etcd",
    "whenScaled",
    "find each other",
  ];
  expect(remedies.filter((remedy) => !message.includes(remedy))).toEqual([]);

  const namesake = await s.handle("old");
  await namesake.apply(source.spec);
  await namesake.has("Adopted", "SourceUnfit", /give the EtcdCluster another name/);
  expect(await cluster.kubectl(["get", "all,pvc,secrets,configmaps", "-l", "etcd.quorate.dev/cluster"])).toBe("");
  expect(await source.members()).toEqual(members);
});
