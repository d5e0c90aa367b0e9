/** Schedules that begin with an adoption, or with turning TLS on, and the faults that can befall those. */
import fc from "fast-check";
import { Adopt } from "../../src/api/adoption.js";
import { adoptionIn, adoptionOf } from "../../src/cluster/source.js";
import type { Coverage } from "./coverage.js";
import { EVENTS as FAULTS, pick, respec, VERSIONS, type Event } from "./events.js";
import { isRecoverable } from "./invariants.js";
import { runRaft } from "./raft.js";
import { CONVERGE_MS, PATIENCE_MS, Run } from "./run.js";
import { isSourceAlone, isSourceName, namesIn, runSource, startSource } from "./source.js";
import { World } from "./world.js";

const ENDPOINTS = ["http://old:2379"];

function turnTLSOn(world: World, n: number): string {
  const { tls } = world.stored.cluster.spec;
  return respec(world, { tls: { ...tls, mode: "Auto", plaintextClients: n % 4 ? "Allowed" : "Refused" } });
}

function askForCutover(world: World): string {
  const { requests } = world.stored.cluster;
  world.isCutoverAsked = true;
  world.setCluster({ requests: { ...requests, cutover: "c-source" } });
  return "the cutover is asked for";
}

const isAdopted = ({ stored }: World): boolean =>
  [adoptionIn(stored.claims), stored.storedState?.adoption].some((record) => record?.stage === "Adopted");

const { scale, options, storage, surge, pause, replace, newCA, room, crash, mishaps, staleCache, eraseStatus } = FAULTS;
const { loseStoredState, partition, blind, node, deletePod, kill, deleteClaim, empty, cordon } = FAULTS;
const EVENTS = {
  ...{ scale, options, storage, surge, pause, replace, newCA, room, crash, mishaps, staleCache, eraseStatus },
  ...{ loseStoredState, partition, blind, node, deletePod, kill, deleteClaim, empty, cordon, turnTLSOn },
  cutover: (world) => world.source && askForCutover(world),
  // quorate cannot know of an adoption that it has never seen.
  withdraw: (world) =>
    (adoptionOf(world.stored) ?? world.stored.cluster.adoptionMarker) && respec(world, { adopt: undefined }),
  deleteResource: (world) => {
    const { spec, hasWithdrawFinalizer = false, awaitsWithdrawal, deleting } = world.stored.cluster;
    if (!world.source || deleting || awaitsWithdrawal) return undefined;
    world.nextSpec = spec;
    const unpaused = { ...spec, paused: false };
    world.setCluster(hasWithdrawFinalizer ? { awaitsWithdrawal: true, spec: unpaused } : { deleting: true });
    world.require(
      hasWithdrawFinalizer || isAdopted(world) || isSourceAlone(world) || world.isTamperedWith,
      "13: a deletion would leave members in the source",
    );
    return "the EtcdCluster is deleted";
  },
  deleteNamespace: (world) => {
    const { source, stored } = world;
    const { spec, adoptionMarker, deleting } = stored.cluster;
    // An admission policy refuses it during the cutover, and a StatefulSet would be deleted with the namespace.
    const isPossible = adoptionMarker?.record?.stage === "Joining" && spec.adopt && !spec.adopt.statefulSetName;
    if (!source?.isSecretKept || !isPossible || deleting) return undefined;
    source.isNamespaceDeleted = true;
    world.nextSpec = spec;
    for (const { name } of stored.pods) world.deletePod(name);
    for (const { name } of stored.claims) world.setClaim(name, { deleting: true });
    world.store({ storedState: undefined });
    world.setCluster({ awaitsWithdrawal: true, spec: { ...spec, paused: false } });
    return "the namespace is deleted";
  },
  sourceCrash: ({ source }, n) => {
    const name = source && pick(namesIn(source), n);
    if (name && !source.down.delete(name)) source.down.add(name);
    return name && `${name} crashes, or comes back`;
  },
  sourceHidden: ({ source, hidden }, n) => {
    const name = source && pick(namesIn(source), n);
    if (name && !hidden.delete(name)) hidden.add(name);
    return name && `${name} is hidden from the operator, or comes back`;
  },
} satisfies Record<string, Event>;

export const Migration = fc.record({
  replicas: fc.constantFrom(1, 3, 3, 2, 5),
  version: fc.constantFrom(...VERSIONS),
  /** With none, a cluster of quorate's own gets TLS. */
  source: fc.option(
    fc.record({
      size: fc.constantFrom(3, 3, 1, 2, 5),
      isChartLike: fc.boolean(),
      mayStop: fc.boolean(),
      isAuto: fc.boolean(),
      /** The EtcdCluster is deleted this long after the cutover has switched the Service. */
      deletedAfterMs: fc.option(fc.nat(15_000), { freq: 2, nil: undefined }),
    }),
    { freq: 3, nil: undefined },
  ),
  events: fc.array(
    fc.record({
      afterMs: fc.constantFrom(0, 100, 500, 1000, 2000, 3000, 5000, 8000, 13_000),
      kind: fc.constantFrom(...(Object.keys(EVENTS) as (keyof typeof EVENTS)[])),
      n: fc.nat(59),
    }),
    { maxLength: 8, size: "max" },
  ),
});
type Migration = typeof Migration extends fc.Arbitrary<infer T> ? T : never;

async function begin(run: Run, { source }: Migration): Promise<void> {
  const { world } = run;
  respec(world, { tls: { ...world.stored.cluster.spec.tls, mode: "Disabled" } });
  if (!source) {
    await run.proceed(CONVERGE_MS, run.isAtRest);
    return void world.story.splice(0, Infinity, turnTLSOn(world, 1));
  }
  startSource(world, source.size, source.isChartLike);
  runSource(world, world.source!);
  runRaft(world, 0);
  world.isCutoverAsked = source.isAuto;
  const names = { secretName: "old-root", serviceName: "old", statefulSetName: source.mayStop ? "old" : undefined };
  const adopt = Adopt.parse({
    endpoints: ENDPOINTS,
    ...JSON.parse(JSON.stringify(names)),
    cutover: source.isAuto ? "Auto" : "Manual",
  });
  world.tell(`${JSON.stringify(source)}, and ${respec(world, { adopt })}`);
  await run.proceed(300);
}

/** A member of the source that only crashed may add itself back after the cutover. Status names it, and a person removes it. */
function removeReturned({ world, status }: Run): void {
  for (const { id, name } of status?.reason === "UnknownMember" ? world.membership.etcdMembers : []) {
    if (!isSourceName(name) || world.membership.remove(id)) continue;
    world.source?.down.add(name);
    world.tell(`* ${name} is removed as status advises, and stopped for good`);
  }
}

async function deleteDuringCutover(run: Run, { source }: Migration): Promise<void> {
  const { world } = run;
  if (source?.deletedAfterMs === undefined || !world.stored.cluster.spec.adopt) return;
  run.happen(askForCutover(world));
  if (!(await run.proceed(PATIENCE_MS, () => world.source?.selector.app === undefined))) return;
  await run.proceed(source.deletedAfterMs);
  run.happen(EVENTS.deleteResource(world));
}

/** An adoption that is still wanted ends in a cutover. One that is not ends with the source as it was. */
async function end(run: Run): Promise<void> {
  const { world } = run;
  run.endFaults();
  world.source?.down.clear();
  const { replicas, storage } = world.stored.cluster.spec;
  const working = { paused: false, replicas: replicas || 3, options: {}, storage: { ...storage, size: "8Gi" } };
  world.tell(`all faults end, and ${respec(world, working)}`);
  if (world.nextSpec) world.nextSpec = { ...world.nextSpec, ...working };
  if (world.source) askForCutover(world);
  const isGivenUp = (): boolean =>
    ["Withdrawn", "SourceUnfit"].includes(run.status?.reason ?? "") &&
    isSourceAlone(world) &&
    world.stored.claims.length === 0;
  const hopelessAt = world.now + 25_000;
  const isOver = (): boolean => run.isAtRest() || isGivenUp() || (world.now > hopelessAt && !isRecoverable(world));
  if (!(await run.proceed(PATIENCE_MS, isOver))) removeReturned(run);
  world.require(
    await run.proceed(CONVERGE_MS, isOver),
    "8: the cluster did not come to rest, whole, after the faults had ended",
  );
}

export async function playMigration(migration: Migration, coverage: Coverage): Promise<void> {
  const run = new Run(new World(migration.replicas, migration.version), coverage);
  const { world } = run;
  world.isMigrating = true;
  await run.telling(async () => {
    await begin(run, migration);
    for (const { afterMs, kind, n } of migration.events) {
      await run.proceed(afterMs);
      // Without any trace of the adoption, the same manifest would make a new, empty cluster.
      if (kind === "deleteResource" && !world.stored.cluster.spec.adopt) continue;
      run.happen(EVENTS[kind](world, n, run.operator));
      world.isTamperedWith ||= kind === "loseStoredState" || kind === "deleteNamespace";
    }
    await deleteDuringCutover(run, migration);
    await end(run);
  });
}
