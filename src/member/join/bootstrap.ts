/** The first member of a new cluster, the only one that is never a learner. */
import { ANNOTATIONS } from "../../api/names.js";
import type { Finding } from "../../cluster/conditions.js";
import type { Observation } from "../../cluster/observation.js";
import { restoreSourceOf } from "../../cluster/restore-source.js";
import { canSign } from "../facts/trust.js";
import type { Intent } from "../../plan/intent.js";
import type { Decision } from "../../plan/proposal.js";
import type { Member } from "../facts/member.js";
import { bootstrapMemberOf, nextNameOf } from "../facts/roles.js";
import { guard } from "../guard.js";
import { cleanUp } from "../leave.js";
import { hasWrongClaim } from "../pvcs.js";
import { joining } from "./join.js";

/** A first member whose claim was deleted. A Pod that has no node does not keep its claim, and has never run. */
const isAbandoned = ({ claim, pod }: Member): boolean => (claim ? claim.deleting : pod !== undefined && !pod.node);

const commandToTakeOff = ({ cluster }: Observation, claim: string, annotation: string): string =>
  `kubectl -n ${cluster.namespace} annotate pvc ${claim} ${annotation}-`;

function troubleOf(observed: Observation, member: Member): Finding | undefined {
  const { name, clocks, claim, revision } = member;
  const { cause } = clocks;
  if (claim?.foreignData) {
    const message =
      `The first member, ${name}, is not started, as its claim is annotated with the data of ${claim.foreignData}. ` +
      `If that is wrong, run: ${commandToTakeOff(observed, name, ANNOTATIONS.foreignData)}`;
    return { reason: "ForeignData", message };
  }
  if (!cause) return undefined;
  const options = Object.keys(revision?.template.options ?? {});
  const suspects =
    cause.reason === "NotServing" && options.length > 0 ? ` spec.options sets ${options.join(", ")}.` : "";
  const outlook = "quorate keeps trying, and takes up a changed spec at once.";
  return {
    reason: cause.reason,
    message: `The first member, ${name}, cannot start: ${cause.message}.${suspects} ${outlook}`,
  };
}

/** A claim with a member ID was a joiner's, of a cluster whose other records are lost. Or somebody has edited it. */
function waitForRecords(observed: Observation): Decision | undefined {
  const { members } = observed;
  const claim = members.length === 1 ? members[0]?.claim : undefined;
  if (!claim?.memberID || claim.deleting) return undefined;
  const { name, memberID } = claim;
  const command = commandToTakeOff(observed, name, ANNOTATIONS.memberID);
  const message =
    `The only claim, ${name}, is annotated as the member ${memberID} of an unknown cluster, so nothing is started. ` +
    `Bring that cluster's other volumes back; or to make ${name} the first member of a new one, run: ${command}`;
  return { progress: joining(name, "ClusterIDMismatch", message) };
}

function startFirstMember(observed: Observation, intents: Intent[]): Decision | undefined {
  const { update: revision, members } = observed;
  const member = bootstrapMemberOf(observed);
  if (!revision || !canSign(observed.certificates)) return undefined;
  const name = member?.name ?? nextNameOf(observed);
  const progress = joining(name, "Registering", `Starting the first member, ${name}.`);
  const isRestored = restoreSourceOf(observed) !== undefined;
  // Even a Pod without a claim is a trace of a cluster that may have data.
  if (members.length === 0) return { progress, step: { kind: "CreateClaim", name, revision, isRestored } };
  if (!member) return waitForRecords(observed);
  if (hasWrongClaim(observed, member) && !member.claim?.deleting)
    return guard(observed, { kind: "DeleteClaim", member }, progress);
  const intent = intents.find((each) => each.kind === "Hold" || each.kind === "Discard");
  if (intent?.kind === "Discard") return guard(observed, { kind: "DeleteClaim", member }, intent.progress);
  return intent ?? { progress: { ...progress, ...troubleOf(observed, member) } };
}

export function bootstrap(observed: Observation, intents: Intent[]): (Decision | undefined)[] {
  const cleaning = observed.members.filter(isAbandoned).map((member) => cleanUp(observed, member));
  return [...cleaning, startFirstMember(observed, intents)];
}
