/** The etcd revision that a restored cluster starts at. It must be above every revision that clients have seen. */
import type { Fetched } from "../../api/restore.js";
import { clockRevision, offsetCovering } from "../../api/revision-clock.js";
import type { StateRule } from "../../plan/intent.js";
import type { Member } from "../../member/facts/member.js";
import type { Observation } from "../../cluster/observation.js";

/**
 * The revisions that the old members can still write between the last check and their stop: 5 s of the revision clock.
 */
const LAST_WRITES = 50_000;

const highestSeen = ({ members }: Observation): number =>
  Math.max(0, ...members.map(({ clocks }) => clocks.storedRevision ?? 0));

/**
 * Records how far the cluster is ahead of the revision clock, for a later time when no member can report its revision.
 */
export const recordRevisionOffset: StateRule = (observed) => {
  const known = observed.storedState.revisionOffset ?? 0;
  const revisionOffset = offsetCovering({ revision: highestSeen(observed), time: observed.now }, known);
  return revisionOffset > known ? { change: { revisionOffset } } : undefined;
};

/** Earlier releases added the clock to the restored revision, and recorded only that revision. */
const earlierOffset = ({ pvc }: Member): number =>
  pvc?.restoredBy?.raisedTo === undefined ? (pvc?.restoredBy?.revision ?? 0) : 0;

function targetRevision(observed: Observation, offset = 0): number {
  const { now, storedState, members } = observed;
  const known = Math.max(offset, storedState.revisionOffset ?? 0, ...members.map(earlierOffset));
  return clockRevision(now) + offsetCovering({ revision: highestSeen(observed), time: now }, known);
}

export const bumpForSnapshot = (observed: Observation, { baseRevision, revisionOffset }: Fetched): number =>
  Math.max(1, targetRevision(observed, revisionOffset) - baseRevision);

/** If the survivor's revision is unknown, the whole revision clock is added, which covers any writes that it missed. */
export function bumpForSurvivor(observed: Observation): number {
  const known = observed.storedState.recovery?.revision;
  return known === undefined ? clockRevision(observed.now) : Math.max(LAST_WRITES, targetRevision(observed) - known);
}

/** Whether the restored data's revision is still above that of the members that it replaces. */
export const isAboveMembers = (observed: Observation, { pvc }: Member): boolean =>
  (pvc?.restoredBy?.raisedTo ?? 0) >= highestSeen(observed) + LAST_WRITES;
