import { setTimeout as pause } from "node:timers/promises";
import { MemberClient } from "../../src/etcd/client.js";
import { kubectl } from "../../test/e2e/support/kube.js";
import type { TestCluster } from "../../test/e2e/support/cluster.js";
import { benchmark } from "./benchmark.js";
import { underClients } from "./clients.js";
import { SETTLE_MS, timeUntilServing, type Side } from "./side.js";
import { StatefulSet } from "./statefulset.js";
import { inTurn, printTable, versus } from "./table.js";

async function leaderPod(side: Side) {
  for (const pod of side.pods) {
    const client = new MemberClient(await side.endpoint(pod.metadata.name));
    const { leaderID, memberID } = await client.status(5000).finally(() => client.close());
    if (leaderID === memberID) return pod;
  }
  throw new Error("There is no leader");
}

/** Evicts only the leader, because a StatefulSet's members may share a node. */
async function drainLeader(side: TestCluster | StatefulSet) {
  await side.ready();
  await pause(SETTLE_MS);
  const { spec, metadata } = await leaderPod(side);
  const label = ["etcd.quorate.dev/member", "statefulset.kubernetes.io/pod-name"].find((key) => key in metadata.labels);
  const drain = () =>
    kubectl(["drain", spec.nodeName, "--force", `--pod-selector=${label}=${metadata.name}`]).finally(() =>
      kubectl(["uncordon", spec.nodeName]),
    );
  return (await underClients(await side.endpoint(), () => timeUntilServing(side, 1, drain))).pauseMs;
}

benchmark("drain (optional): the clients' longest pause, against a StatefulSet", async (s) => {
  const set = await StatefulSet.handle(s);
  const [cluster] = await Promise.all([s.cluster({}, "drained"), set.create()]);
  const pauses = await inTurn("a drain", { quorate: () => drainLeader(cluster), set: () => drainLeader(set) });
  printTable([
    ["longest pause during", "quorate, ms", "StatefulSet, ms", "ratio"],
    ["A drain of the leader's node", ...versus(pauses.quorate, pauses.set, 0)],
  ]);
});
