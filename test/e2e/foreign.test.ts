/** Data and objects that are somebody else's. */
import { readdir, rm } from "node:fs/promises";
import { expect } from "@jest/globals";
import { isSignedBy } from "../../src/features/certificates/reading.js";
import { freeze, processOf } from "../../tools/lab/faults.js";
import { labSettings } from "../../tools/lab/settings.js";
import { run } from "../../tools/lab/shell.js";
import { until } from "../../tools/lab/until.js";
import { conditionIn, type TestCluster } from "./support/cluster.js";
import { scenario } from "./support/scenario.js";
import { tamper } from "./support/volumes.js";

/** A copy of a running member's data directory. */
async function copyOf(cluster: TestCluster, member: string) {
  const copy = `${labSettings().state}/${cluster.namespace}-${member}`;
  const thaw = freeze(await processOf(cluster.pod(member)));
  await run(["cp", "-a", `${await cluster.volume(member)}/data`, copy]).finally(thaw);
  return copy;
}

const replaceWith = (copy: string) => (data: string) =>
  rm(data, { recursive: true }).then(() => run(["cp", "-a", copy, data]));
const isServing = ({ metadata }) => "etcd.quorate.dev/serving" in metadata.labels;

scenario("another cluster's data on the only volume is named and kept, and no client gets it", async (s) => {
  const [cluster, other] = await Promise.all([s.cluster({ replicas: 1 }), s.cluster({ replicas: 1 }, "other")]);
  await Promise.all([cluster.put("whose", "ours"), other.put("whose", "theirs")]);
  const [own, theirs] = [await copyOf(cluster, "demo-0"), await copyOf(other, "other-0")];
  await tamper(cluster, "demo-0", replaceWith(theirs));
  const status = await cluster.has(
    "Ready",
    "ForeignData",
    new RegExp(`demo-0: .* of cluster ${other.status.clusterID}`),
  );
  await until("its Pod has stopped", () => cluster.pods.length === 0);
  const withoutLabel = cluster.podHistory.findLast((pod) => !pod.metadata.deletionTimestamp);
  expect([status.phase, isServing(withoutLabel), await cluster.names("PersistentVolumeClaim")]).toEqual([
    "Failed",
    false,
    ["demo-0"],
  ]);

  // Taking the mark off too early starts a Pod, which never gets clients.
  const [, advice = ""] = /run "kubectl -n \S+ (.*)"/.exec(conditionIn(status, "Ready").message) ?? [];
  const [since, podsSince] = [cluster.history.length, cluster.podHistory.length];
  await cluster.kubectl(advice.split(" "));
  await cluster.says("ForeignData", 2);
  await until("its Pod has stopped again", () => cluster.pods.length === 0);
  expect(cluster.podHistory.slice(podsSince).filter(isServing)).toEqual([]);
  expect(cluster.history.slice(since).map(({ status }) => status.reason)).not.toContain("ClusterReady");

  await replaceWith(own)(`${await cluster.volume("demo-0")}/data`);
  await cluster.kubectl(advice.split(" "));
  await cluster.expectWhole(1);
  expect(await cluster.read("whose")).toBe("ours");
});

scenario("a member on another member's data is replaced, and its claim is kept", async (s) => {
  const { cluster, workload } = await s.busyCluster({ repair: { unhealthyTimeoutSeconds: 3600 } });
  const [{ ids }, [victim = "", donor = ""]] = [cluster, cluster.followers];
  const volume = await cluster.volume(victim);
  await tamper(cluster, victim, replaceWith(await copyOf(cluster, donor)));
  await cluster.has(
    "Ready",
    "ClusterReady",
    new RegExp(`hold foreign data, and are kept until you delete them: ${victim}`),
  );
  expect(await cluster.says("ForeignData")).toEqual([
    expect.stringContaining(`${victim} holds the data of member ${ids[donor]} of this cluster`),
  ]);
  expect([victim in cluster.ids, cluster.ids[donor], await readdir(`${volume}/data`)]).toEqual([
    false,
    ids[donor],
    ["member"],
  ]);

  await cluster.kubectl(["delete", "pvc", "-l", "etcd.quorate.dev/kept"]);
  await cluster.expectWhole(3);
  await workload.expectNothingLost();
});

scenario("a cluster whose CA would have a neighbour's name uses none of the neighbour's", async (s) => {
  const cluster = await s.cluster({ replicas: 1 });
  const [neighbour, peerCA] = [await s.handle("demo-peer"), await cluster.get("Secret", "demo-peer-ca")];
  await neighbour.apply({ replicas: 1, terminationPolicy: "Delete" });
  await neighbour.has("Ready", "CAInvalid", /the Secret demo-peer-ca is the cluster demo's/);
  await neighbour.patch({ tls: { mode: "Provided", caSecretName: "demo-peer-ca" } });
  await neighbour.has("Ready", "CAInvalid", /demo-peer-ca is the peer CA of the cluster demo/);
  const [{ "tls.crt": signed }, { "tls.crt": ca = "" }] = [
    await neighbour.secret("demo-peer-client"),
    await cluster.secret("demo-peer-ca"),
  ];
  expect([isSignedBy(signed, ca), neighbour.podHistory]).toEqual([false, []]);
  await neighbour.kubectl(["delete", "etcd", "demo-peer"]);
  expect(await cluster.get("Secret", "demo-peer-ca")).toEqual(peerCA);

  const squatted = await s.handle("squatted");
  await squatted.putSecret("squatted-0-tls", { "tls.key": "somebody else's" });
  await squatted.apply({ replicas: 1 });
  await squatted.has(
    "ApplyResources",
    "ApplyResourcesFailed",
    /StartPod squatted-0": a Secret named squatted-0-tls exists and is not this cluster's/,
  );
  expect(squatted.podHistory).toEqual([]);
});
