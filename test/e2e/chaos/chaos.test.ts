import { setTimeout as pause } from "node:timers/promises";
import { expect } from "@jest/globals";
import fc from "fast-check";
import { until } from "../../../tools/lab/until.js";
import type { TestCluster } from "../support/cluster.js";
import { BRISK } from "../support/rollouts.js";
import { scenarioAlone } from "../support/scenario.js";
import { adopted, plainSource, type Source } from "../support/sources.js";
import { DISASTERS, inTurn, LOSSES, OUTAGES, UPSETS, type Aim } from "./faults.js";
import { Register } from "./register.js";

const [minutes, seed] = [Number(process.env.QUORATE_CHAOS_MINUTES ?? 1), Number(process.env.QUORATE_CHAOS_SEED ?? 1)];
const SPEC = {
  repair: { joinTimeoutSeconds: 20, unhealthyTimeoutSeconds: 15 },
  rollout: { ...BRISK, progressDeadlineSeconds: 30 },
};

/** One stream of seeded choices. The seed fixes the choices; the moments at which they hit are the machine's. */
function picker(stream: number): Aim["pick"] {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed: seed * 100 + stream, numRuns: 20_000 });
  return (items) => items[Number(numbers.pop()) % items.length]!;
}

class Chaos {
  readonly made: string[] = [];
  private readonly end = Date.now() + minutes * 60_000;
  private readonly lasting: Promise<unknown>[] = [];
  private adopting?: TestCluster;

  /** Its clients keep the source's Service, without TLS, from start to end. */
  async adoptAndTurnOnTLS(cluster: TestCluster, source: Source) {
    this.adopting = cluster;
    await adopted(cluster, source);
    this.adopting = undefined;
    await inTurn(cluster, () => cluster.patch({ tls: { mode: "Auto", plaintextClients: "Allowed" } }));
  }

  /** Upsets, and after each time that the cluster was seen whole and at rest, perhaps one loss. */
  async harass(cluster: TestCluster, pick: Aim["pick"]) {
    let lost: string | undefined;
    while (Date.now() < this.end) {
      const members = Object.keys(cluster.status ? cluster.ids : {});
      const isWhole = cluster.status?.reason === "ClusterReady" && !members.includes(lost ?? "");
      const aim = { cluster, member: pick(members), pick };
      const isLoss = isWhole && pick([true, false]);
      if (isLoss) lost = aim.member;
      // While a source has members, quorate leaves a slip in its membership to a person.
      const upsets = cluster === this.adopting ? OUTAGES : UPSETS;
      this.lasting.push(this.strike(isLoss ? LOSSES : upsets, aim, `${cluster.name}, aimed at ${aim.member}`));
      await this.rest(pick([2, 5, 10, 20, 30, 45]));
    }
  }

  async haunt(pick: Aim["pick"]) {
    for (await this.rest(10); Date.now() < this.end; await this.rest(pick([30, 60, 90]))) {
      await this.strike(DISASTERS, { pick } as Aim, "all");
    }
  }

  ended = () => Promise.all(this.lasting);

  private rest = (seconds: number) => pause(Math.max(0, Math.min(seconds * 1000, this.end - Date.now())));

  /** A fault may find its target gone, and is then not counted. Its end may find the same. */
  private async strike(faults: typeof UPSETS, aim: Aim, where: string) {
    const [[name, fault], seconds] = [aim.pick(Object.entries(faults)), aim.pick([3, 10, 25, 40])];
    const result = await Promise.resolve(aim)
      .then(fault)
      .then(
        (undo) => ({ undo }),
        () => undefined,
      );
    process.stderr.write(`  ${new Date().toISOString()} ${name}: ${where}${result ? "" : " (missed)"}\n`);
    if (result) this.made.push(name);
    if (typeof result?.undo !== "function") return;
    await this.rest(seconds);
    await Promise.resolve()
      .then(result.undo as () => unknown)
      .catch(() => undefined);
  }
}

async function expectSound(cluster: TestCluster, register: Register) {
  // A rollout that a fault has failed stays rolled back until a person asks for it again.
  const { spec } = await cluster.get("EtcdCluster", cluster.name);
  const isSettled = ({ reason }) => ["ClusterReady", "RolloutRolledBack"].includes(reason);
  await register.wrote(5);
  while ((await cluster.reaches("has settled", isSettled)).reason !== "ClusterReady") {
    await cluster.request("retry", String(Date.now()));
    await cluster.reaches("tries again", ({ reason }) => reason !== "RolloutRolledBack");
  }
  await cluster.expectWhole(spec.replicas);
  await register.wrote(5);
  expect(await register.violations()).toEqual([]);
  expect(new Set(cluster.history.flatMap(({ status }) => status?.clusterID ?? [])).size).toBe(1);

  const members = Object.keys(cluster.ids);
  const hashes = await until("every member has applied the last write", async () => {
    const { revision } = await cluster.ask((client) => client.status(10_000));
    return Promise.all(members.map((member) => cluster.ask((client) => client.hash(revision), member)));
  });
  expect(hashes).toEqual(members.map(() => hashes[0]));
}

scenarioAlone(
  `chaos for ${minutes} min with seed ${seed}, judged by Porcupine`,
  async (s) => {
    const c = await s.handle("c");
    const [a, b, source] = await Promise.all([
      s.cluster(SPEC, "a"),
      s.cluster({ ...SPEC, version: "3.7.5" }, "b"),
      plainSource(c),
    ]);
    const clusters = [a, b, c];
    const registers = [await a.endpoint(), await b.endpoint(), source.endpoint].map((each) => new Register(each));
    s.finally(() => Promise.all(registers.map((register) => register.stop())));
    await source.adopt({ cutover: "Auto" }, SPEC);
    await c.has("Adopted", "Joining");
    const chaos = new Chaos();
    await Promise.all([
      chaos.adoptAndTurnOnTLS(c, source),
      chaos.haunt(picker(0)),
      ...clusters.map((cluster, i) => chaos.harass(cluster, picker(i + 1))),
    ]);
    await chaos.ended();
    await Promise.all(clusters.map((cluster, i) => expectSound(cluster, registers[i]!)));
    expect(c.status.endpoint).toMatch(/^https:/);

    expect(chaos.made.length).toBeGreaterThan(clusters.length);
    const answered = registers.flatMap(({ history }) => history.operations.filter((each) => each.return));
    const counts = ["read", "write", "swap"].map((of) => `${answered.filter(({ kind }) => kind === of).length} ${of}s`);
    process.stderr.write(
      `  ${chaos.made.length} faults of ${new Set(chaos.made).size} kinds; ${counts.join(", ")}: linearizable, none lost.\n`,
    );
  },
  minutes * 60_000 + 1_500_000,
);
