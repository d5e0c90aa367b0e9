import { expect } from "@jest/globals";
import { until } from "../../../tools/lab/until.js";
import { conditionIn, type TestCluster } from "./cluster.js";
import { GAP } from "./figures.js";
import type { Scenario } from "./scenario.js";

export const promotion = (settings: object) => ({ rollout: { canary: { promotion: settings } } });
export const BRISK = { canary: { promotion: { delaySeconds: 2, scaleDownDelaySeconds: 2 } } };

const isServingVoter = ({ metadata, status }) =>
  ["leader", "follower"].includes(metadata.labels["etcd.quorate.dev/role"]) &&
  !metadata.deletionTimestamp &&
  status.containerStatuses?.[0].state.running;

export function rolledOut(cluster: TestCluster, state = "Succeed") {
  return cluster.reaches(
    `has a rollout in ${state}`,
    ({ rollout, reason }) => rollout?.state === state && (state !== "Succeed" || reason === "ClusterReady"),
  );
}

/** Makes a change to a cluster of three, waits for its end, and checks what every rollout promises. */
export async function rollOut(cluster: TestCluster, change: () => Promise<unknown>) {
  const termNow = async () => (await cluster.ask((client) => client.status(10_000))).term;
  const logs = async () => {
    const each = await Promise.all(cluster.pods.map(({ metadata }) => cluster.kubectl(["logs", metadata.name])));
    return each.join("");
  };
  const [term, since, podsSince] = [await termNow(), cluster.history.length, cluster.podMoments.length];
  await change();
  await until("the rollout has begun", () =>
    cluster.history
      .slice(since)
      .some(({ status }) => status.rollout?.state !== "Succeed" && status.reason !== "ClusterReady"),
  );
  await rolledOut(cluster);
  await cluster.expectWhole(3);

  const statuses = cluster.history.slice(since).map(({ status }) => status);
  expect(statuses.filter((status) => conditionIn(status, "Available").status !== "True")).toEqual([]);
  expect(
    Math.min(...cluster.podMoments.slice(podsSince).map((pods) => pods.filter(isServingVoter).length)),
  ).toBeGreaterThanOrEqual(2);
  expect(new Set(cluster.status.members.map(({ node }) => node)).size).toBe(3);
  const moves = (await termNow()) - term;
  expect(moves).toBeLessThanOrEqual(2);
  // Each new term must have begun with a handover, and so not with a timeout.
  const log = await logs();
  for (let old = term; old < term + moves; old++) expect(log).toMatch(`[term ${old}] received MsgTimeoutNow`);
}

/** The rollout of deploy/examples, which hangs elsewhere on "peerURL exists". */
export async function exampleRollout(s: Scenario, meanwhile: () => Promise<unknown> = async () => undefined) {
  const cluster = await s.handle("rolling");
  await cluster.kubectl(["apply", "-f", "deploy/examples/rollout-before.yaml"]);
  expect((await cluster.ready()).version).toBe("3.5.6");
  const workload = await s.workload(cluster, 100);
  const apply = () => cluster.kubectl(["apply", "-f", "deploy/examples/rollout-after.yaml"]);
  await s.timed(
    "the example rollout, with its 35 s of delays",
    rollOut(cluster, () => apply().then(meanwhile)),
  );

  expect(cluster.status.rollout).toEqual({
    state: "Succeed",
    from: "3.5.6",
    to: "3.5.15",
    canary: "",
    rolledOut: 3,
    message: "",
  });
  expect(cluster.status.members.map(({ version, state }) => `${state} ${version}`)).toEqual(
    Array(3).fill("Voter 3.5.15"),
  );
  const marked = (pods) =>
    pods.filter(({ metadata }) => metadata.labels.traffic ?? metadata.annotations["example.com/purpose"]);
  expect(marked(cluster.pods)).toEqual([]);
  expect(
    new Set(marked(cluster.podHistory).map(({ metadata }) => `${metadata.name} ${metadata.labels.traffic}`)),
  ).toEqual(new Set(["rolling-3 canary"]));
  expect(marked(cluster.podHistory).filter(({ metadata }) => metadata.labels["etcd.quorate.dev/serving"])).toEqual([]);
  await workload.expectNothingLost();
  s.note(GAP, workload.longestGapMs);
  return cluster;
}
