import fc from "fast-check";
import type { Spec } from "../../src/api/spec.js";
import { minorOf, pathProblem } from "../../src/api/version.js";
import type { Memory } from "../../src/plan/memory.js";
import type { Coverage } from "./coverage.js";
import { EVENTS as FAULTS, respec, VERSIONS } from "./events.js";
import { isRecoverable } from "./invariants.js";
import { CONVERGE_MS, PATIENCE_MS, Run } from "./run.js";
import { followAdvice, SLIPS } from "./slips.js";
import { World } from "./world.js";

const EVENTS = { ...FAULTS, ...SLIPS };

export const Schedule = fc.record({
  replicas: fc.constantFrom(1, 3, 3, 2, 5),
  version: fc.constantFrom(...VERSIONS),
  /** Whether the events begin only once the cluster is ready. */
  isFormed: fc.constantFrom(true, true, true, false),
  events: fc.array(
    fc.record({
      afterMs: fc.constantFrom(0, 100, 500, 1000, 2000, 3000, 5000, 8000, 13_000, 25_000),
      kind: fc.constantFrom(...(Object.keys(EVENTS) as (keyof typeof EVENTS)[])),
      n: fc.nat(59),
    }),
    { maxLength: 12, size: "max" },
  ),
});
export type Schedule = typeof Schedule extends fc.Arbitrary<infer T> ? T : never;

/** Like slips, these change records behind the back of the machine. */
const TAMPERING = ["loseStoredState", "loseRecords", "request", "update"];

async function endFaults(run: Run): Promise<void> {
  const { world } = run;
  run.endFaults();
  await run.proceed(PATIENCE_MS, () => !world.stored.cluster.deleting);
  const { cluster, storedState, revisions } = world.stored;
  const { replicas, version, tls } = cluster.spec;
  // A cluster that never ran has no current revision to go back to, so it needs a spec that works,
  // on a version that can read whatever an unseen start has left on its volume.
  const cure = storedState?.clusterID ? {} : { version: VERSIONS.at(-1), options: {} };
  const { version: good = VERSIONS[0] } = revisions[storedState?.rollout?.revision ?? storedState?.good ?? ""] ?? {};
  // Where nothing at all was left of a cluster, another may have been bootstrapped without TLS.
  const mode: Spec["tls"]["mode"] = storedState?.tls === false ? "Disabled" : "Auto";
  // Members that must be apart need a node each, and one more unless they leave first. A sidecar must work at last.
  const { placement, podTemplate } = cluster.spec;
  const templates = Object.values(revisions);
  const isTight = replicas > 3 && [cluster.spec, ...templates].some((each) => each.placement?.spread === "Required");
  // A spec makes room only if it is accepted.
  const isRefused = version === "3.6" || (isTight && pathProblem(good, String(version)) !== undefined);
  const accepted = { tls: { ...tls, mode }, ...(isRefused && { version: good }) };
  const room = isTight ? { placement: { ...placement, spread: "Preferred" as const } } : {};
  const isGood = revisions[storedState?.good ?? ""]?.pod.containers?.[0]?.name !== "broken";
  const sidecar = { podTemplate: isGood && storedState?.clusterID ? podTemplate : undefined };
  const change = { paused: false, replicas: replicas || 3, ...accepted, ...cure, ...room, ...sidecar };
  world.tell(`all faults end, and ${respec(world, change)}`);
}

/** A recovered bootstrap member has no revision to go back to. If the spec keeps it from starting, a person corrects that. */
function mendRecovery({ world, status }: Run): void {
  const { storedState, revisions } = world.stored;
  if (
    !storedState?.recovery ||
    storedState.clusterID ||
    !["MemberCrashing", "ImagePullFailed"].includes(status?.reason ?? "")
  )
    return;
  const version = VERSIONS.find((each) => minorOf(each) === minorOf(revisions[storedState.good ?? ""]?.version ?? ""));
  world.tell(respec(world, { version, options: { mended: 1 } }));
}

const formed = new Map<string, { world: World; memory: Memory }>();

/** Forming a cluster without faults always goes the same way, so each kind is formed once and then copied. */
async function form(run: Run, kind: string): Promise<void> {
  const { world, operator } = run;
  const known = formed.get(kind);
  if (known) {
    world.become(known.world);
    operator.loop.memory = known.memory;
    return;
  }
  const isReady = (): boolean => run.status?.reason === "ClusterReady";
  world.require(await run.proceed(CONVERGE_MS, isReady), "8: a new cluster did not form");
  const copy = new World(0, "");
  copy.become(world);
  formed.set(kind, { world: copy, memory: operator.loop.memory });
}

export async function play({ replicas, version, isFormed, events }: Schedule, coverage: Coverage): Promise<void> {
  const world = new World(replicas, version);
  const run = new Run(world, coverage);
  await run.telling(async () => {
    if (isFormed) await form(run, `${replicas} ${version}`);
    world.story.splice(0, Infinity, `A ${isFormed ? "ready" : "new"} cluster of ${replicas} on ${version}.`);
    for (const { afterMs, kind, n } of events) {
      await run.proceed(afterMs);
      world.past.push(world.stored);
      run.happen(EVENTS[kind](world, n, run.operator));
      world.isTamperedWith ||= kind in SLIPS || TAMPERING.includes(kind);
    }
    await endFaults(run);
    run.idlePasses = 0;
    // Long enough for the worst repair; cut short where the data is gone and the operator has had time to do harm.
    const hopelessAt = world.now + 25_000;
    const isOver = (): boolean => run.isAtRest() || (world.now > hopelessAt && !isRecoverable(world));
    if (!(await run.proceed(PATIENCE_MS, isOver))) mendRecovery(run);
    for (let n = 0; n < 3 && !(await run.proceed(n * PATIENCE_MS, isOver)); n++) {
      followAdvice(world);
      mendRecovery(run);
    }
    const isSettled = await run.proceed(CONVERGE_MS, isOver);
    world.require(isSettled, "8: the cluster did not come to rest, whole, after the faults had ended");
  });
}
