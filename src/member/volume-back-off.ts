/** Limits the retries that each create a volume. With `reclaimPolicy: Retain`, every one of those volumes stays. */
import type { ShortLived } from "../api/stored-state.js";
import type { Observation } from "../cluster/observation.js";
import type { Member } from "./facts/member.js";
import { memberOrdinal } from "./facts/owner.js";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const GROWTH = 10;
const LONGEST_MS = 7 * DAY_MS;
/** A member that is lost this soon after its PVC was created is short-lived. */
const SHORT_LIFE_MS = HOUR_MS;

/** How long to wait before another volume is given up. The first two attempts wait `baseMs`. */
export const volumeBackOff = (baseMs: number, volumesUsed: number): number =>
  Math.max(baseMs, Math.min(baseMs * GROWTH ** (volumesUsed - 1), LONGEST_MS));

/** The series of short-lived members. A change to the spec ends it. */
export function shortLivedSeries({ storedState: { shortLived }, cluster }: Observation): ShortLived | undefined {
  return shortLived?.generation === cluster.generation ? shortLived : undefined;
}

/** Whether the member is young, and was created after the last one that was counted. */
export function isUncountedNewcomer({ storedState, now }: Observation, member: Member): boolean {
  const lifetime = now - member.clocks.deadFor - (member.pvc?.createdAt ?? -Infinity);
  return lifetime < SHORT_LIFE_MS && memberOrdinal(member) >= (storedState.shortLived?.next ?? 0);
}

/** The series that the loss of this member would continue. */
function seriesContinuedBy(observed: Observation, member: Member): ShortLived | undefined {
  const series = shortLivedSeries(observed);
  const isSuccessor = series && (member.pvc?.createdAt ?? Infinity) < series.replaceAt + DAY_MS;
  return isSuccessor && isUncountedNewcomer(observed, member) ? series : undefined;
}

/** The earliest time at which this member's successor may get a PVC. */
export function earliestReplacement(observed: Observation, member: Member): number {
  const series = seriesContinuedBy(observed, member);
  if (!series || series.count < 2) return -Infinity;
  return series.replaceAt + volumeBackOff(observed.spec.repair.unhealthyTimeoutSeconds * 1000, series.count - 1);
}

export function countShortLived(observed: Observation, member: Member): ShortLived {
  return {
    count: (seriesContinuedBy(observed, member)?.count ?? 0) + 1,
    next: observed.nextOrdinal,
    replaceAt: Math.max(observed.now, earliestReplacement(observed, member)),
    generation: observed.cluster.generation,
  };
}
