import { expect } from "@jest/globals";
import { freeze, processOf } from "../../tools/lab/faults.js";
import { until } from "../../tools/lab/until.js";
import { pvcFor, ended, requestBackup } from "./support/backups.js";
import type { TestCluster } from "./support/cluster.js";
import { kubectl } from "./support/kube.js";
import { rolledOut } from "./support/rollouts.js";
import { scenario } from "./support/scenario.js";
import { alter, mark, wipe } from "./support/volumes.js";

const [INFO, WARN] = [30, 40];

/** The level and the message of each line that the operator has logged for that reason. */
async function logged({ namespace }: TestCluster, reason: string) {
  const log = await kubectl(["-n", "quorate-system", "logs", "deployment/quorate"]);
  const lines = log.split("\n").filter((line) => line.includes(namespace) && line.includes(`"reason":"${reason}"`));
  return lines.map((line) => JSON.parse(line)).map(({ level, msg }) => [level, msg]);
}

const freezeMember = async (cluster: TestCluster, member: string) => freeze(await processOf(cluster.pod(member)));

scenario("an incident leaves a trail of events and log lines, and a planned restart leaves none", async (s) => {
  const cluster = await s.cluster();
  const [first = "", second = ""] = cluster.followers;
  const thawFirst = await freezeMember(cluster, first);
  await cluster.says("MemberUnhealthy");
  const thawSecond = await freezeMember(cluster, second);
  await cluster.says("QuorumLost");
  await thawSecond();
  await cluster.says("QuorumRegained");
  await thawFirst();
  await cluster.ready();
  await until("its recovery is told", async () =>
    (await cluster.said("MemberRecovered")).includes(`${first} is healthy again.`),
  );
  expect(await logged(cluster, "MemberUnhealthy")).toContainEqual([
    WARN,
    expect.stringMatching(`^${first} is not healthy`),
  ]);
  expect(await logged(cluster, "MemberRecovered")).toContainEqual([INFO, `${first} is healthy again.`]);
  expect(await logged(cluster, "QuorumLost")).toEqual([[WARN, expect.stringContaining("There is no quorum")]]);
  expect(await logged(cluster, "QuorumRegained")).toEqual([[INFO, "The cluster has a quorum again."]]);

  const [next = ""] = cluster.followers;
  await cluster.ask((client) => client.moveLeader(cluster.ids[next]));
  await until("the new leader is told", async () => (await cluster.said("LeaderChanged")).join().includes(next));
  expect((await logged(cluster, "LeaderChanged")).at(-1)).toEqual([INFO, `${next} is the leader now.`]);

  await cluster.use((client) =>
    client.maintenance.alarm({ action: "Activate", alarm: "Nospace", memberID: "1" } as any),
  );
  await cluster.says("AlarmCleared");
  expect(await logged(cluster, "AlarmRaised")).toEqual([[WARN, "etcd has raised NOSPACE, and refuses writes."]]);

  await cluster.ready();
  const since = cluster.history.length;
  await cluster.request("restart", "now");
  await cluster.says("RolloutSucceeded");
  await rolledOut(cluster);
  const members = cluster.history.slice(since).flatMap(({ status }) => status.members);
  expect(members.filter(({ state }) => state === "Unhealthy")).toEqual([]);
  expect(members.map(({ reason }) => reason)).toContain("Restarting");
});

scenario("a request that Git applies again acts neither twice nor on a later incident", async (s) => {
  const cluster = await s.cluster({ replicas: 2 });
  const loseQuorum = async (member: string) => {
    await wipe(cluster, member);
    await cluster.has("Available", "Unavailable", /Too few volumes/);
  };
  await loseQuorum("demo-0");
  await cluster.request("recover", "demo-1");
  await cluster.reaches("is recovered", ({ reason }) => reason === "ClusterReady" && cluster.ids["demo-3"]);
  await cluster.put("since", "the first incident");
  await cluster.ask((client) => client.list(true, 10_000), "demo-3");

  await loseQuorum("demo-2");
  await cluster.patch({ replicas: 1 });
  // The recovery stays open for as long as this Pod does.
  await cluster.kubectl(["patch", "pod", "demo-3", "-p", '{"metadata":{"finalizers":["quorate.test/hold"]}}']);
  await cluster.request("recover", "demo-3");
  await cluster.says("RequestAccepted", 2);
  for (const [n, value] of ["demo-1", "demo-1/again"].entries()) {
    await cluster.request("recover", value);
    await cluster.says("RequestIgnored", n + 1);
  }
  await cluster.kubectl([
    "patch",
    "pod",
    "demo-3",
    "--type=json",
    "-p",
    '[{"op":"remove","path":"/metadata/finalizers"}]',
  ]);
  await cluster.ready();
  expect(await cluster.read("since")).toBe("the first incident");
});

scenario("no backup is made while the hashes differ and a voter is ill", async (s) => {
  const cluster = await s.cluster({ backup: { destination: { volume: { claimName: "snapshots" } } } });
  await Promise.all([mark(cluster), pvcFor(cluster, "snapshots")]);
  const [altered = "", ill = ""] = cluster.followers;
  await cluster.pause();
  await alter(cluster, altered, "THE");
  const thaw = await freezeMember(cluster, ill);
  await cluster.reaches("has seen both", ({ reason, dataDiffers }) => reason === "MemberUnhealthy" && dataDiffers);
  await requestBackup(cluster, "doubtful");
  await until("it waits", async () =>
    /data differs/.test((await cluster.get("EtcdBackup", "doubtful")).status.message),
  );

  await thaw();
  await cluster.patch({ paused: false });
  const { phase, member } = await ended(cluster, "doubtful");
  expect([phase, member === altered]).toEqual(["Succeeded", false]);
});
