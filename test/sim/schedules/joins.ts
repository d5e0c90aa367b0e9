/** Schedules in which several joiners wait for their turn, on volumes that are slow or never come. */
import fc from "fast-check";
import type { Coverage } from "../coverage.js";
import { Run } from "../run.js";
import { play, Schedule } from "./clusters.js";
import { EVENTS, pick, respec, VERSIONS, VOLUME_DELAYS } from "./events.js";

const REPLICAS = 5;
/** How long a join may take once its volume is there. */
const JOIN_MS = 7000;

export const JoinSchedule = fc.record({
  schedule: Schedule,
  /** Picks how long the volumes take. */
  n: fc.nat(VOLUME_DELAYS.length - 1),
  /** When `replicas` changes again, and to what. */
  scaleBack: fc.option(fc.record({ afterMs: fc.constantFrom(500, 3000, 19_000, 22_000, 26_000), n: fc.nat(5) }), {
    freq: 2,
  }),
});
type JoinSchedule = typeof JoinSchedule extends fc.Arbitrary<infer T> ? T : never;

export const UNDISTURBED: JoinSchedule[] = [...VOLUME_DELAYS.keys()].flatMap((n) =>
  [true, false].map((isFormed) => ({
    schedule: { replicas: 3, version: VERSIONS[0]!, isFormed, events: [] },
    n,
    scaleBack: null,
  })),
);

/** Without other faults, every joiner whose volume comes is a voter after one wait for volumes and the joins. */
async function playUndisturbed({ schedule, n }: JoinSchedule, coverage: Coverage): Promise<void> {
  const run = new Run(coverage);
  const { world } = run;
  if (schedule.isFormed) await run.startFormed(schedule.replicas, schedule.version);
  else run.startNew(REPLICAS, schedule.version);
  await run.telling(async () => {
    const before = world.membership.voters.length;
    run.happen(`${EVENTS.slowVolumes(world, n)}, and ${respec(world, { replicas: REPLICAS })}`);
    const delays = Array.from({ length: REPLICAS - before }, (_, i) => pick(world.volumeDelays, before + i) ?? 0);
    // No joiner can stand in for the first member.
    const coming = before === 0 && delays[0] === Infinity ? [] : delays.filter(Number.isFinite);
    await run.proceed(Math.max(0, ...coming) + (coming.length + 1) * JOIN_MS);
    const joined = world.membership.voters.length - before;
    run.require(joined === coming.length, "15: a joiner waited for the volume of another");
    run.require(world.pvcs.length === REPLICAS, "15: a joiner did not get its PVC beside the others");
  });
}

export function playJoins(input: JoinSchedule, coverage: Coverage): Promise<void> {
  const { schedule, n, scaleBack } = input;
  if (!scaleBack && schedule.events.length === 0) return playUndisturbed(input, coverage);
  const opening: Schedule["events"] = [
    { afterMs: 0, kind: "queue", n },
    ...(scaleBack ? [{ kind: "scale", ...scaleBack } as const] : []),
  ];
  return play({ ...schedule, events: [...opening, ...schedule.events] }, coverage);
}
