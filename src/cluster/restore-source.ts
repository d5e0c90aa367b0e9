/** Where a cluster that is being bootstrapped gets its data from. */
import { digest } from "../api/digest.js";
import type { RestoreSource } from "./facts.js";
import type { Observation } from "./observation.js";

/** Undefined for an empty cluster, and once there is a cluster ID: that is why a restore happens only once. */
export function restoreSourceOf({ clusterID, storedState, spec }: Observation): RestoreSource | undefined {
  if (clusterID) return undefined;
  if (storedState.recovery) return { kind: "Survivor", member: storedState.recovery.from };
  return spec.restore && { kind: "Snapshot", restore: spec.restore };
}

/** When this changes, an attempt that failed is worth making again at once. */
export const restoreInputsOf = (observed: Observation): string =>
  digest([
    ...[restoreSourceOf(observed) ?? "", observed.update?.name ?? "", observed.spec.backup?.podTemplate ?? ""],
    ...(observed.spec.backup?.resources ? [observed.spec.backup.resources] : []),
  ]);
