/** Schedules in which a repair falls due while other work keeps failing. The obstacles last until it has been judged. */
import fc from "fast-check";
import { maintenance } from "../../../src/features/maintenance/index.js";
import type { Coverage } from "../coverage.js";
import type { Operator } from "../operator.js";
import { CONVERGE_MS, Run } from "../run.js";
import type { World } from "../world.js";
import { EVENTS as FAULTS, pick, respec, timeline, VERSIONS, type Event } from "./events.js";
import { hang, OBSTACLES, refuse, relabel, rewrite, REWRITTEN, UPKEEP } from "./obstacles.js";
import { HANG_MS, quotaOnLargeMembers, toggleWebhook } from "./webhooks.js";

const EVENTS = {
  hang: (world, n) => `${hang(world, pick(UPKEEP, n >> 1)!, n)}, and ${relabel(world, n)}`,
  refuse: (world, n) => `${refuse(world, pick(UPKEEP, n >> 1)!, n)}, and ${relabel(world, n)}`,
  rewriteLabel: (world, n) => `${rewrite(world, pick(REWRITTEN, n)!)}, and ${relabel(world, n)}`,
  blockedRollout: (world) => {
    if (world.spec.options?.large) return undefined;
    const quota = toggleWebhook(world, "a quota refuses large members", quotaOnLargeMembers);
    return `${quota}, and ${respec(world, { options: { large: 1 } })}`;
  },
  brokenFeature: (world, n, operator) => {
    const line = OBSTACLES.brokenFeature(world, n, operator);
    // Healing NOSPACE is that feature's own work.
    return operator.brokenFeatures.delete(maintenance.name) ? undefined : line;
  },
} satisfies Record<string, Event>;

interface Repair {
  harm: Event;
  /** The call that shows that the repair is under way. */
  call: RegExp;
  /** It is less than a hanging webhook would add to what the repair takes by itself. */
  withinMs: number;
}

const REPAIRS = {
  "a missing Pod": { harm: FAULTS.deletePod, call: /^create pods/, withinMs: HANG_MS - 2000 },
  "a dead member": { harm: FAULTS.node, call: /^Cluster\/MemberRemove/, withinMs: 25_000 },
  "a stale peer URL": { harm: FAULTS.update, call: /^Cluster\/MemberUpdate/, withinMs: HANG_MS - 2000 },
  "a full database": { harm: (world) => FAULTS.bloat(world, 1), call: /^Maintenance\/Alarm/, withinMs: 30_000 },
} satisfies Record<string, Repair>;

/** In this time, a write that is undone again and again may be sent this often. */
const UNDONE = { watchedMs: 60_000, mostWrites: 25 };

export const RepairSchedule = fc.record({
  replicas: fc.constantFrom(3, 3, 5),
  version: fc.constantFrom(...VERSIONS),
  events: timeline(EVENTS, [0, 500, 3000], 3),
  afterMs: fc.constantFrom(0, 500, 3000, 12_000),
  repair: fc.constantFrom(...(Object.keys(REPAIRS) as (keyof typeof REPAIRS)[])),
  /** One of the first three members, or of the nodes that they are on. */
  n: fc.nat(2),
});
type RepairSchedule = typeof RepairSchedule extends fc.Arbitrary<infer T> ? T : never;

const callsSince = ({ calls }: Operator, since: number): string[] =>
  calls.filter(({ at }) => at >= since).map(({ name }) => name);

async function checkRepair(run: Run, { repair, n }: RepairSchedule): Promise<void> {
  const { harm, call, withinMs }: Repair = REPAIRS[repair];
  const dueAt = run.world.now;
  run.happen(harm(run.world, n, run.operator));
  const hasBegun = await run.proceed(withinMs, () => callsSince(run.operator, dueAt).some((name) => call.test(name)));
  run.require(hasBegun, `15: ${repair} was not repaired in time, while other work kept failing`);
}

const isRewriting = ({ webhooks }: World): boolean =>
  webhooks.size > 0 && [...webhooks.keys()].every((what) => what.includes("rewrites"));

async function checkBackOff(run: Run): Promise<void> {
  const { world, operator } = run;
  const since = world.now;
  await run.proceed(UNDONE.watchedMs);
  const calls = callsSince(operator, since);
  const most = Math.max(0, ...calls.map((name) => calls.filter((other) => other === name).length));
  run.require(most <= UNDONE.mostWrites, `16: a write that is undone did not back off, and was sent ${most} times`);
  const said = world.status?.conditions.map(({ message }) => message).join(" ") ?? "";
  const rewritten = [...world.webhooks.values()].flatMap(({ resource }) => world.objects.list(resource));
  const isNamed = rewritten.some(({ kind, metadata }) => said.includes(`${String(kind)} ${metadata.name}`));
  run.require(isNamed, "16: status does not name the object whose write is undone");
}

export async function playRepair(schedule: RepairSchedule, coverage: Coverage): Promise<void> {
  const run = new Run(coverage);
  const { world, operator } = run;
  await run.startFormed(schedule.replicas, schedule.version);
  await run.telling(async () => {
    for (const { afterMs, kind, n } of schedule.events) {
      await run.proceed(afterMs);
      run.happen(EVENTS[kind](world, n, operator));
    }
    await run.proceed(schedule.afterMs);
    if (isRewriting(world) && operator.brokenFeatures.size === 0) await checkBackOff(run);
    await checkRepair(run, schedule);
    world.simulation.isTamperedWith = true;
    run.happen(respec(world, { options: {} }));
    run.endFaults();
    const isSettled = await run.proceed(CONVERGE_MS, run.isAtRest);
    run.require(isSettled, "8: the cluster did not come to rest, whole, after the faults had ended");
  });
}
