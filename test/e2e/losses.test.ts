import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { open, readdir, readFile } from "node:fs/promises";
import { expect } from "@jest/globals";
import { cut, freeze, processOf } from "../../tools/lab/faults.js";
import { until } from "../../tools/lab/until.js";
import { conditionIn } from "./support/cluster.js";
import { CAUSE, HEALED, REPLACED } from "./support/figures.js";
import { operatorPod } from "./support/kube.js";
import { all } from "./support/obstacles.js";
import { scenario } from "./support/scenario.js";
import { allowDeletion, tamper, wipe } from "./support/volumes.js";

const IMPATIENT = { repair: { unhealthyTimeoutSeconds: 5 } };

async function scribble(path: string, position: number, length: number) {
  const file = await open(path, "r+");
  await file.write(randomBytes(length), 0, length, position);
  await file.close();
}

const LOSSES: [string, RegExp, (cluster, member: string) => Promise<unknown>][] = [
  ["an emptied volume", /its volume is empty/, wipe],
  [
    "a damaged database",
    /its data is damaged; etcd says: /,
    (cluster, member) => tamper(cluster, member, (data) => scribble(`${data}/member/snap/db`, 0, 8192)),
  ],
  [
    "a damaged log",
    /its data is damaged; etcd says: /,
    (cluster, member) =>
      tamper(cluster, member, async (data) => {
        const log = (await readdir(`${data}/member/wal`)).find((name) => name.endsWith(".wal"));
        await scribble(`${data}/member/wal/${log}`, 0, 8192);
      }),
  ],
  [
    "a deleted claim",
    /its PVC/,
    async (cluster, member) => {
      await allowDeletion(cluster, member);
      await cluster.kubectl(["delete", `pvc/${member}`, `pod/${member}`, "--wait=false"]);
    },
  ],
];

for (const [loss, words, cause] of LOSSES) {
  scenario(`${loss} of the first member is replaced without the timeout`, async (s) => {
    const { cluster, workload } = await s.busyCluster({ repair: { unhealthyTimeoutSeconds: 3600 } });
    const { clusterID } = cluster.status;
    await cause(cluster, "demo-0");
    const replaced = s.timed(
      REPLACED,
      cluster.reaches("is whole again", ({ reason }) => reason === "ClusterReady" && !cluster.ids["demo-0"]),
    );
    await Promise.all([replaced, s.timed(CAUSE, cluster.shows("MemberLeave", "Leaving", words))]);
    await cluster.expectWhole(3);
    expect(new Set(cluster.history.flatMap(({ status }) => status?.clusterID ?? []))).toEqual(new Set([clusterID]));
    expect(new Set(cluster.status.members.map(({ node }) => node)).size).toBe(3);
    await workload.expectNothingLost();
  });
}

scenario("with its only volume emptied, a cluster says DataLost and bootstraps no second one", async (s) => {
  const cluster = await s.cluster({ replicas: 1 });
  await wipe(cluster, "demo-0");
  await s.timed(
    CAUSE,
    cluster.shows("Available", "DataLost", /otherwise empty, delete the cluster's PVCs and the ConfigMap/),
  );
  await cluster.kubectl(["delete", "pvc/demo-0", "pod/demo-0"]);
  await cluster.reaches("has no member", ({ members }) => members.every(({ node }) => !node));
  expect([cluster.status.phase, cluster.status.reason, await cluster.names("PersistentVolumeClaim")]).toEqual([
    "Failed",
    "DataLost",
    [],
  ]);

  const { clusterID } = cluster.status;
  await cluster.kubectl(["delete", "configmap", "demo-state"]);
  await cluster.expectWhole(1);
  expect(cluster.status.clusterID).not.toBe(clusterID);
});

scenario("a claim deleted under the only member is replaced before that member leaves", async (s) => {
  const { cluster, workload } = await s.busyCluster({ replicas: 1 });
  await allowDeletion(cluster, "demo-0");
  await cluster.kubectl(["delete", "pvc", "demo-0", "--timeout=240s"]);
  await cluster.expectWhole(1);
  expect(Object.keys(cluster.ids)).toEqual(["demo-1"]);
  await workload.expectNothingLost();
});

scenario("somebody removes a member with etcdctl", async (s) => {
  const { cluster, workload } = await s.busyCluster();
  const [[follower = ""], since] = [cluster.followers, cluster.history.length];
  await cluster.changeByHand(["remove", cluster.ids[follower]]);
  await s.timed(CAUSE, cluster.shows("MemberJoin", "Registering", /demo-3/, since));
  await s.timed(HEALED, cluster.ready());
  await cluster.expectWhole(3);
  expect(cluster.ids).not.toHaveProperty(follower);
  await workload.expectNothingLost();
});

scenario("without quorum nothing is removed, and the cluster returns with its members", async (s) => {
  const { cluster, workload } = await s.busyCluster(IMPATIENT);
  const [{ ids }, { leader }] = [cluster, cluster.status];
  const pids = await Promise.all(cluster.followers.map((name) => processOf(cluster.pod(name))));
  const thaw = all(pids.map(freeze));
  await s.timed(
    CAUSE,
    cluster.shows(
      "Available",
      "Unavailable",
      /no quorum, which needs 2 of 3 .* returns by itself when enough members do/,
    ),
  );
  await cluster.scale(1);
  await cluster.shows("MemberLeave", "QuorumAtRisk");
  await cluster.passes(3, leader);
  expect(cluster.status).toMatchObject({ phase: "Failed", readyReplicas: 0 });
  await cluster.scale(3);
  await cluster.reaches("has seen the spec", () => true);
  await thaw();
  await s.timed(HEALED, cluster.ready());
  await cluster.expectWhole(3);
  expect(cluster.ids).toEqual(ids);
  expect(await cluster.says("QuorumLost")).toHaveLength(1);
  await workload.expectNothingLost();
});

scenario("an operator that cannot reach healthy members says so, and changes nothing", async (s) => {
  const { cluster, workload } = await s.busyCluster(IMPATIENT);
  const [{ ids, runs }, operator, [follower = ""]] = [cluster, await operatorPod(), cluster.followers];
  const healOne = await cut(operator, cluster.pod(follower));
  await s.timed(
    CAUSE,
    cluster.shows("Ready", "CannotObserve", /the leader is connected to it, but the operator cannot reach it/),
  );
  await cluster.passes(12);
  const healAll = all([healOne, ...(await Promise.all(cluster.pods.map((pod) => cut(operator, pod))))]);
  const blind = await s.timed(
    CAUSE,
    cluster.shows("Available", "CannotObserve", /cannot reach the members, so it changes nothing/),
  );
  expect(blind.status).toBe("Unknown");
  await workload.wrote(25);
  await healAll();
  await s.timed(HEALED, cluster.ready());
  await cluster.expectWhole(3);
  expect([cluster.ids, cluster.runs]).toEqual([ids, runs]);
  await workload.expectNothingLost();
});

scenario("a member that is slow to load is neither killed nor replaced, and other repairs go on", async (s) => {
  const { cluster, workload } = await s.busyCluster({ replicas: 5, repair: { unhealthyTimeoutSeconds: 15 } });
  const [{ ids }, [slow = "", lost = ""]] = [cluster, cluster.followers];
  // etcd waits for the lock on its database just as it waits for a slow disk.
  const holder = spawn("flock", [
    "--no-fork",
    `${await cluster.volume(slow)}/data/member/snap/db`,
    "sleep",
    "infinity",
  ]);
  s.finally(() => holder.kill());
  await until("the lock is asked for", async () =>
    new RegExp(`-> FLOCK.* ${holder.pid} `).test(await readFile("/proc/locks", "utf8")),
  );
  process.kill(await processOf(cluster.pod(slow)), "SIGKILL");
  await s.timed(CAUSE, cluster.shows("Ready", "MemberUnhealthy", /it is loading its data. It is not replaced/));
  const [loading, start] = [await processOf(cluster.pod(slow)), Date.now()];

  await wipe(cluster, lost);
  await cluster.reaches("has replaced the other", ({ members }) =>
    members.some(({ name, state }) => name === "demo-5" && state === "Voter"),
  );
  await until("the timeout is long past", () => Date.now() - start > 30_000);
  expect(await processOf(cluster.pod(slow))).toBe(loading);
  holder.kill();
  await s.timed(HEALED, cluster.ready());
  await cluster.expectWhole(5);
  expect(cluster.ids[slow]).toBe(ids[slow]);
  await workload.expectNothingLost();
});

scenario("a leader that hangs loses its label at once, and its place after the timeout", async (s) => {
  const { cluster, workload } = await s.busyCluster({ repair: { unhealthyTimeoutSeconds: 15 } });
  const { leader } = cluster.status;
  const thaw = freeze(await processOf(cluster.pod(leader)));
  await s.timed(
    CAUSE,
    cluster.shows("Ready", "MemberUnhealthy", new RegExp(`^${leader} is not healthy: .* will be replaced at \\d{4}-`)),
  );
  const labelled = () => cluster.pods.filter(({ metadata }) => metadata.labels["etcd.quorate.dev/role"] === "leader");
  await until(
    "the labels follow the majority",
    () =>
      labelled()
        .map(({ metadata }) => metadata.name)
        .join() === cluster.status.leader,
  );
  expect(cluster.status.leader).not.toBe(leader);
  await workload.wrote();
  await cluster.shows("MemberLeave", "Leaving");
  await thaw();
  await cluster.expectWhole(3);
  expect(await cluster.says("MemberRemoved")).toEqual([
    expect.stringMatching(`^Removed ${leader}: it has been dead for 15 s`),
  ]);
  await workload.expectNothingLost();
});

scenario("a leader that is cut off from its peers still answers, and is replaced", async (s) => {
  const { cluster, workload } = await s.busyCluster({ repair: { unhealthyTimeoutSeconds: 10 } });
  const leader = cluster.pod(cluster.status.leader);
  for (const pod of cluster.followers.map(cluster.pod)) await Promise.all([cut(pod, leader), cut(leader, pod)]);
  await s.timed(CAUSE, cluster.shows("Ready", "PeerUnreachable", /the leader has no connection to/));
  await cluster.expectWhole(3);
  expect(cluster.ids).not.toHaveProperty(leader.metadata.name);
  await workload.expectNothingLost();
});

scenario("a removal that was cut off is finished, and the volume never starts again", async (s) => {
  const { cluster, workload } = await s.busyCluster();
  const [follower = ""] = cluster.followers;
  const { uid } = cluster.pod(follower).metadata;
  await cluster.patch({ paused: true, replicas: 2 });
  await cluster.shows("Progressing", "Paused");
  await cluster.changeByHand(["remove", cluster.ids[follower]]);
  await cluster.kubectl(["delete", "pod", follower]);
  await cluster.reaches("shows it leaving", ({ members }) =>
    members.some(({ name, state }) => name === follower && state === "Leaving"),
  );
  await cluster.patch({ paused: false });
  await cluster.expectWhole(2);
  expect(cluster.podHistory.filter(({ metadata }) => metadata.name === follower && metadata.uid !== uid)).toEqual([]);
  await workload.expectNothingLost();
});

scenario("an election changes no membership", async (s) => {
  const { cluster, workload } = await s.busyCluster({ repair: { unhealthyTimeoutSeconds: 30 } });
  const [{ ids }, { leader }] = [cluster, cluster.status];
  process.kill(await processOf(cluster.pod(leader)), "SIGKILL");
  await until("it runs again", () => cluster.pod(leader).status.containerStatuses[0].restartCount === 1);
  await cluster.passes(
    2,
    cluster.followers.find((name) => name !== leader),
  );
  await cluster.expectWhole(3);
  expect(cluster.ids).toEqual(ids);
  expect(
    cluster.history.filter(
      ({ status }) => status?.replicas === 3 && conditionIn(status, "Available").status !== "True",
    ),
  ).toEqual([]);
  await workload.expectNothingLost();
});

scenario("an only member is replaced without a moment in which no member takes clients", async (s) => {
  const { cluster, workload } = await s.busyCluster({ replicas: 1 });
  const [moments, versions] = [cluster.podMoments.length, cluster.podHistory.length];
  await cluster.request("replace", "demo-0");
  await cluster.says("MemberRemoved");
  await cluster.expectWhole(1);
  const isLabelled = ({ metadata }) => "etcd.quorate.dev/serving" in metadata.labels;
  const takesClients = (pod) =>
    isLabelled(pod) && pod.status.conditions?.some(({ type, status }) => type === "Ready" && status === "True");
  expect(cluster.podMoments.slice(moments).filter((pods) => !pods.some(takesClients))).toEqual([]);
  const labelled = cluster.podHistory
    .slice(versions)
    .filter(({ metadata }) => metadata.name === "demo-0")
    .map(isLabelled);
  expect(labelled.slice(labelled.indexOf(false))).not.toContain(true);
  await workload.expectNothingLost();
});
