/**
 * Turns TLS on in a running cluster. First every member restarts with certificates, so that it can connect to peers
 * with either scheme. A peer port accepts only one scheme, so each member then restarts again, and the machine updates
 * its peer URL.
 */
import { isDeepStrictEqual } from "node:util";
import { ANNOTATIONS } from "../../api/names.js";
import { conditionFalse, type Verdict } from "../../cluster/conditions.js";
import { allows } from "../../cluster/mode.js";
import type { Observation } from "../../cluster/observation.js";
import { isEnablingTLS, runsWithTLS } from "../../member/facts/address.js";
import { livePod } from "../../member/facts/facts.js";
import { hasStaleURL, isSettled } from "../../member/facts/fitness.js";
import type { Member } from "../../member/facts/member.js";
import { newestFollower } from "../../member/facts/ranking.js";
import { ownVoters } from "../../member/facts/roles.js";
import { nextPodSchemes } from "../../member/facts/schemes.js";
import { restartOneByOne, waitUntilSettled, type RestartNeed } from "../../member/restarts.js";
import type { Intent, StateChange } from "../../plan/intent.js";

function restartNeed(observed: Observation, member: Member): RestartNeed | undefined {
  const has = livePod(member)?.schemes;
  const wants = member.revision && nextPodSchemes(observed, member, member.revision.template.version);
  if (!has || !wants || isDeepStrictEqual(has, wants)) return undefined;
  return {
    reason: isEnablingTLS(observed) ? "EnablingTLS" : "RollingOut",
    what: `accept ${wants.client.join(" and ")} from clients, and ${wants.peer} from peers`,
  };
}

const usesHTTPSForPeers = ({ pvc, etcdMember }: Member): boolean =>
  pvc?.scheme === "https" && etcdMember?.peerURLs.every((url) => url.startsWith("https:")) === true;

/**
 * Two members whose listed peer URLs have the wrong scheme cannot reach each other, so members change one at a time.
 */
function changeNextPeer(observed: Observation): Intent | undefined {
  const voters = ownVoters(observed);
  const member = newestFollower(voters.filter((voter) => !usesHTTPSForPeers(voter)));
  if (!member || observed.members.some(({ pod }) => !runsWithTLS(observed.cluster, pod))) return undefined;
  const unsettled = voters.find((voter) => !isSettled(voter) || hasStaleURL(voter));
  if (unsettled) return waitUntilSettled(unsettled, "EnablingTLS");
  const message = `Changing the peer URL of ${member.name} to https.`;
  return {
    kind: "Wait",
    progress: { topic: "Rollout", reason: "EnablingTLS", member: member.name, message },
    step: { kind: "RecordMember", member, annotations: { [ANNOTATIONS.scheme]: "https" }, needsLiveRead: true },
  };
}

/** A change of `tls.plaintextClients` needs the same restarts. */
export function planSchemes(observed: Observation): Intent | undefined {
  if (!observed.certificates || !observed.isAccepted) return undefined;
  const restart = restartOneByOne(observed, (member) => restartNeed(observed, member));
  return restart ?? (isEnablingTLS(observed) && allows(observed, "enablingTLS") ? changeNextPeer(observed) : undefined);
}

export function noteTLS(observed: Observation): StateChange | undefined {
  const voters = ownVoters(observed);
  if (!isEnablingTLS(observed) || !observed.hasQuorum || voters.length === 0) return undefined;
  return voters.every((voter) => usesHTTPSForPeers(voter) && isSettled(voter)) ? { change: { tls: true } } : undefined;
}

export function enablingTLSVerdict(observed: Observation): Verdict | undefined {
  if (!isEnablingTLS(observed) || !observed.clusterID) return undefined;
  const plain = observed.members.filter(({ pod }) => !runsWithTLS(observed.cluster, pod));
  const [left, what] =
    plain.length > 0
      ? [plain, "restart with certificates"]
      : [ownVoters(observed).filter((voter) => !usesHTTPSForPeers(voter)), "change their peer URLs to https"];
  const rest = left.length > 0 ? ` These members have yet to ${what}: ${left.map(({ name }) => name).join(", ")}.` : "";
  return conditionFalse("EnablingTLS", `TLS is being turned on, one member at a time.${rest}`);
}
