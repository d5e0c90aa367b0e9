/** Records which clusters this one descends from: in the stored state, and as a copy on each member's PVC. */
import { digest } from "../../api/digest.js";
import { lineageAfter, type Descent, type Lineage } from "../../api/lineage.js";
import { ANNOTATIONS } from "../../api/names.js";
import { timeOf } from "../../api/time.js";
import type { Claim } from "../../cluster/facts.js";
import type { StateRule } from "../../plan/intent.js";
import type { Observation } from "../../cluster/observation.js";
import type { SafeStep } from "../../plan/step.js";

/** The PVC that a restore Job filled for this cluster, while its member still exists. */
export const restoredClaim = ({ members }: Observation): Claim | undefined =>
  members.find(({ claim }) => claim?.restore === "Done")?.claim;

const wasRestored = (observed: Observation): boolean =>
  Boolean(observed.storedState.restored ?? observed.storedState.recovery ?? restoredClaim(observed));

/** A cluster that a recovery or a restore has retired, as its PVCs describe it. */
function retiredDescent({ retired }: Observation, clusterID: string | undefined): Descent | undefined {
  const lineage = retired.find(({ claim }) => claim?.clusterID === clusterID && claim?.lineage)?.claim?.lineage;
  return clusterID ? { clusterID, lineage } : undefined;
}

/** If the cluster was copied from another namespace, the original keeps running, so it does not count as replaced. */
function afterRecovery({ cluster, conflict }: Observation, time: number, old?: Descent, survivor?: Claim): Lineage {
  const isCopy = conflict?.kind === "Copy" || (survivor?.namespace ?? cluster.namespace) !== cluster.namespace;
  return lineageAfter(timeOf(time), { source: old, replaced: isCopy ? undefined : old });
}

/** Infers the lineage from the records of the restore or recovery that created this cluster. */
function inferLineage(observed: Observation): Lineage | undefined {
  const { recovery } = observed.storedState;
  const { fetched, restoredBy, createdAt = observed.now } = restoredClaim(observed) ?? {};
  if (fetched ?? restoredBy) {
    const replaced = retiredDescent(observed, restoredBy?.clusterID);
    return lineageAfter(timeOf(fetched?.fetchedAt ?? createdAt), { source: fetched?.source, replaced });
  }
  const survivor = observed.retired.find(({ name }) => name === recovery?.from)?.claim;
  const old = retiredDescent(observed, survivor?.clusterID);
  return old && afterRecovery(observed, createdAt, old, survivor);
}

function recordedLineage(observed: Observation): Lineage | undefined {
  const { clusterID, storedState, members, conflict } = observed;
  const copy = members.find(({ claim }) => claim?.clusterID === clusterID && claim?.lineage)?.claim?.lineage;
  return (conflict?.kind === "Mismatch" ? undefined : storedState.lineage) ?? copy ?? inferLineage(observed);
}

/** Undefined without a cluster ID, and if an earlier release restored the cluster and left no record of the source. */
export function currentLineage(observed: Observation): Lineage | undefined {
  if (!observed.clusterID) return undefined;
  return recordedLineage(observed) ?? (wasRestored(observed) ? undefined : { ancestors: [] });
}

export function currentDescent(observed: Observation): Descent | undefined {
  const { clusterID } = observed;
  return clusterID ? { clusterID, lineage: currentLineage(observed) } : undefined;
}

export const lineageAfterRestore = (observed: Observation, staged: Claim | undefined): Lineage =>
  lineageAfter(timeOf(observed.now), { source: staged?.fetched?.source, replaced: currentDescent(observed) });

/** Without a cluster ID, an earlier attempt has retired the members already. */
export function lineageAfterRecovery(observed: Observation, survivor: Claim | undefined): Lineage {
  const clusterID = survivor?.clusterID ?? observed.storedState.lineage?.ancestors[0]?.clusterID;
  const old = currentDescent(observed) ?? retiredDescent(observed, clusterID);
  return afterRecovery(observed, observed.now, old, survivor);
}

export const noteLineage: StateRule = (observed) => {
  const { clusterID, lineage: stored } = observed.storedState;
  const lineage = clusterID && !stored && recordedLineage(observed);
  return lineage ? { change: { lineage } } : undefined;
};

export function lineageSteps({ storedState: { clusterID, lineage }, members }: Observation): SafeStep[] {
  if (!clusterID || !lineage) return [];
  const annotations = { [ANNOTATIONS.lineage]: JSON.stringify(lineage) };
  return members
    .filter(({ claim }) => claim?.clusterID === clusterID && !claim.deleting)
    .filter(({ claim }) => digest(claim?.lineage ?? "") !== digest(lineage))
    .map((member) => ({ kind: "RecordMember", member, annotations }));
}
