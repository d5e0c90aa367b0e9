/** Where a cluster that is being founded gets its data from. */
import type { Restore } from "../api/backup.js";
import { digest } from "./digest.js";
import type { Observation } from "./observation.js";

export type Seed = { kind: "Survivor"; member: string } | { kind: "Snapshot"; restore: Restore };

/** Undefined for an empty cluster, and once there is a cluster ID: that is why a restore happens only once. */
export function seedOf({ clusterID, ledger: { recovery }, cluster: { spec } }: Observation): Seed | undefined {
  if (clusterID) return undefined;
  return recovery
    ? { kind: "Survivor", member: recovery.from }
    : spec.restore && { kind: "Snapshot", restore: spec.restore };
}

/** When this changes, an attempt that failed is worth making again at once. */
export const seedInputsOf = (cluster: Observation): string =>
  digest([seedOf(cluster) ?? "", cluster.target?.name ?? "", cluster.cluster.spec.backup?.podTemplate ?? ""]);

const BUMP = { since: Date.parse("2026-01-01T00:00:00Z"), perMs: 10, least: 1e9 };

/**
 * How far a restore raises the revision, so that it is above any that was given out after the snapshot. The amount
 * grows with time, so a second restore of one snapshot also comes out above a first that made under 10,000 writes a second.
 */
export const bumpAt = (now: number): number => Math.max(0, Math.floor(now - BUMP.since)) * BUMP.perMs + BUMP.least;
