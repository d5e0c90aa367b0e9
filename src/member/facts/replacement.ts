/** Which voters are replaced by new members, and in which order. */
import { allows } from "../../cluster/mode.js";
import type { Observation } from "../../cluster/observation.js";
import type { Revision } from "../../revision/revision.js";
import { isDowngrade, isOutdated, runsRevision, volumeFits } from "../../revision/running.js";
import { isKeptByPod } from "./facts.js";
import type { Member } from "./member.js";
import { allowsNode, topologyDomain } from "./placement.js";
import { ownVoters } from "./roles.js";

/** How many voters run under the same value of that topology key as this one, itself included. */
export function votersInDomain(observed: Observation, member: Member, key: string): number {
  const domain = topologyDomain(member.pod?.node, key);
  return domain ? ownVoters(observed).filter(({ pod }) => topologyDomain(pod?.node, key) === domain).length : 0;
}

/** Whether the template revision forbids the Pod's current node. Its volume may be unable to move with the Pod. */
function isMisplaced(observed: Observation, member: Member, { template }: Revision): boolean {
  const node = member.pod?.node;
  const { placement } = template;
  if (node && !allowsNode(template, node)) return true;
  return placement?.spread === "Required" && votersInDomain(observed, member, placement.topologyKey) > 1;
}

/** Whether the rollout replaces this member with a new one, instead of restarting it. */
export function needsReplacement(observed: Observation, member: Member): boolean {
  const { update } = observed;
  if (!update || !isOutdated(observed, member)) return false;
  if (isDowngrade(observed) && member.revision?.template.version !== update.template.version) return false;
  if (!volumeFits(member, update) || isMisplaced(observed, member, update)) return true;
  return observed.spec.rollout.method === "Replace" && !runsRevision(member, update);
}

/** Whether a person has asked to replace the member, with the annotation or by deleting its PVC. */
export function isToBeRemoved({ storedState }: Observation, member: Member): boolean {
  return storedState.replacing === member.name || member.pvc?.deleting === true;
}

export const whyToBeRemoved = ({ pvc }: Member): string =>
  pvc?.deleting ? "its PVC is being deleted" : "a person asked to replace it";

/**
 * Whether an old member leaves before its replacement joins. A sole member cannot, as it has the only copy of the data.
 */
export const leavesFirst = (observed: Observation): boolean =>
  (observed.spec.rollout.surge === "Never" && observed.replicas > 1) || !allows(observed, "surge");

/** The voters that are due to be replaced. */
export function outgoingVoters(observed: Observation): Member[] {
  return ownVoters(observed).filter((member) => isToBeRemoved(observed, member) || needsReplacement(observed, member));
}

/** The voters whose PVCs are being deleted, so that their data lasts only as long as their Pods. */
export const votersKeptByPods = (members: Member[]): Member[] =>
  members.filter((member) => member.isVoter && isKeptByPod(member) && !member.loss);
