/** When a defragmentation that failed is tried again. Each try blocks the member, and can crash etcd 3.5. */
import { formatTime } from "../../api/time.js";
import type { Observation } from "../../cluster/observation.js";
import { hasAlarm } from "../../member/facts/alarms.js";
import type { Member } from "../../member/facts/member.js";
import type { DefragmentFailure } from "../../plan/memory.js";

/** The delay doubles with each failure. It stays shorter under NOSPACE, since etcd refuses writes meanwhile. */
const DELAY_MS = { first: 60_000, longest: 6 * 3_600_000, longestUnderAlarm: 480_000 };

function retryTime(observed: Observation, { at, count }: DefragmentFailure): number {
  const longest = hasAlarm(observed, "NOSPACE") ? DELAY_MS.longestUnderAlarm : DELAY_MS.longest;
  return at + Math.min(DELAY_MS.first * 2 ** (count - 1), longest);
}

/** A volume that has grown since the failure may have enough space now, so it ends the back-off. */
function currentFailure({ memory }: Observation, { name, pvc }: Member): DefragmentFailure | undefined {
  const failure = memory.defragmentFailures[name];
  return failure && (pvc?.capacity ?? 0) <= failure.capacity ? failure : undefined;
}

export function isBackingOff(observed: Observation, member: Member): boolean {
  const failure = currentFailure(observed, member);
  return failure !== undefined && observed.now < retryTime(observed, failure);
}

export function describeFailure(observed: Observation, member: Member): string | undefined {
  const failure = currentFailure(observed, member);
  if (!failure) return undefined;
  const remedy = failure.message.includes("no space left")
    ? " Its volume lacks free space for the copy that defragmenting makes: remove other files, or raise spec.storage.size."
    : "";
  const next = formatTime(retryTime(observed, failure));
  return `Defragmenting ${member.name} failed: ${failure.message}.${remedy} quorate tries again at ${next}.`;
}
