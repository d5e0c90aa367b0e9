import { expect } from "@jest/globals";
import { freeze, processOf } from "../../../tools/lab/faults.js";
import { urlOf } from "../../../tools/lab/network.js";
import { until } from "../../../tools/lab/until.js";
import { helm, operatorsIn } from "../support/installation.js";
import { kubectl } from "../support/kube.js";
import { nodeGate } from "../support/obstacles.js";
import { OutsideOperator } from "../support/outside.js";
import { scenario } from "../support/scenario.js";

scenario("an alarm is seen in a cluster whose next turn is hours away", async (s) => {
  await OutsideOperator.of(s, { args: ["--idle-checks-per-second=0.0001"] });
  const cluster = await s.cluster({ replicas: 1 });
  const metrics = `${urlOf(cluster.pods[0].status.podIP, 2381)}/metrics`;
  await until("its health is asked again and again", async () =>
    /^etcd_server_health_success [2-9]/m.test(await (await fetch(metrics)).text()),
  );
  const memberID = BigInt(`0x${cluster.ids["demo-0"]}`).toString();
  await cluster.use((client) => client.maintenance.alarm({ action: "Activate", alarm: "Nospace", memberID }));
  expect(await cluster.says("AlarmRaised")).toEqual([expect.stringContaining("NOSPACE")]);
});

scenario("two shards share a fleet, and a join is finished by the one that the label names", async (s) => {
  const system = await s.makeNamespace();
  const values = { crds: { install: false }, namespaces: [s.namespace], shards: { a: "shard!=b", b: "shard=b" } };
  await helm("install", "quorate", "deploy/chart", `--namespace=${system}`, `--set-json=${JSON.stringify(values)}`);
  const gate = await nodeGate(s);
  const { cluster, workload } = await s.busyCluster({ replicas: 1, ...gate.spec });
  const stepsOf = async (shard: string) =>
    (await kubectl(["-n", system, "logs", `deployment/quorate-${shard}`]))
      .split("\n")
      .filter((line) => /"level":30.*"step"/.test(line))
      .map((line) => JSON.parse(line));
  const moveTo = (shard: string) => cluster.kubectl(["label", "--overwrite", "etcd", "demo", `shard=${shard}`]);
  const beginJoin = async (replicas: number) => {
    await gate.close();
    await cluster.scale(replicas);
    const list = () => cluster.ask((client) => client.list(true, 5000));
    return until("etcd lists a learner", async () => (await list()).find(({ isLearner }) => isLearner));
  };
  expect([cluster.status.operator.lease, await stepsOf("b")]).toEqual(["quorate-a", []]);

  // The first gives the cluster up. Until it has, no node takes the joiner.
  const first = await beginJoin(2);
  await moveTo("b");
  await cluster.reaches("has moved", ({ operator }) => operator?.lease === "quorate-b");
  await gate.open();
  await cluster.expectWhole(2);
  const [a, b] = [await stepsOf("a"), await stepsOf("b")];
  expect([cluster.ids["demo-1"], b.filter(({ step }) => step === "Promote").length]).toEqual([first.id, 1]);
  expect(Date.parse(a.at(-1).time)).toBeLessThanOrEqual(Date.parse(b[0].time));

  // The second is frozen and gives nothing up, so its Lease has to run out.
  const second = await beginJoin(3);
  const pod = (await operatorsIn(system)).find(({ metadata }) => metadata.name.startsWith("quorate-b-"));
  const wake = freeze(await processOf(pod, "dist/main.js"));
  await Promise.all([moveTo("a"), gate.open()]);
  await cluster.expectWhole(3);
  const [before, { runs }] = [(await stepsOf("b")).length, cluster];
  await wake();
  await cluster.passes(2);
  // The one step that was under way may still get its reply.
  expect((await stepsOf("b")).length - before).toBeLessThanOrEqual(1);
  expect([cluster.status.operator.lease, cluster.ids["demo-2"], cluster.runs]).toEqual(["quorate-a", second.id, runs]);
  await workload.expectNothingLost();
});
