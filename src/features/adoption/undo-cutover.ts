/** Gives the cluster back to the source when the EtcdCluster is deleted during the cutover. */
import { ADOPTED_BY_LABEL } from "../../api/adoption.js";
import type { Observation } from "../../cluster/observation.js";
import { quorumSize } from "../../cluster/quorum.js";
import { activeAdoption } from "../../cluster/source.js";
import { sourceVoters } from "../../member/facts/source-voters.js";
import type { Intent, StateRule } from "../../plan/intent.js";
import {
  isSwitchPending,
  removeManuallyStopped,
  nextToStop,
  scaleDown,
  sourceMembers,
  cutoverWait,
} from "./cutover.js";
import type { Service } from "./facts.js";
import { changeStage } from "./record.js";
import { isSwitched } from "./source-members.js";

/** A member that the cutover has stopped for good would stay in the source as a dead voter. */
function removeStoppedMember(observed: Observation): Intent | undefined {
  const statefulSet = observed.source?.statefulSet;
  if (statefulSet) {
    const intent = scaleDown(observed, statefulSet);
    return intent?.kind === "StopSourceMember" ? undefined : intent;
  }
  const down = sourceMembers(observed).filter(({ isHealthy }) => !isHealthy);
  const isOnlyNextDown = down.length === 1 && down[0] === nextToStop(observed);
  return isOnlyNextDown && sourceMembers(observed).length > 1 ? removeManuallyStopped(observed) : undefined;
}

function restoreService({ cluster }: Observation, service: Service): Intent {
  const { name, original } = service;
  // Without a selector the Service had Endpoints of its own, which Kubernetes has overwritten since.
  if (!original || Object.keys(original.selector).length === 0)
    return cutoverWait(
      `The Service ${name} leads to quorate's members, and quorate cannot restore its earlier endpoints. Run "kubectl -n ${cluster.namespace} label service ${name} ${ADOPTED_BY_LABEL}-", and point it at the source again.`,
    );
  const message = `Switching the Service ${name} back to the source's members.`;
  return cutoverWait(message, {
    kind: "RestoreService",
    service,
    original,
    events: [{ reason: "SourceChanged", message }],
  });
}

/** A message for the time when the source's own healthy members are too few for a quorum. */
export function missingSourceQuorum(observed: Observation): string | undefined {
  const voters = sourceVoters(observed);
  const down = voters.filter(({ isHealthy }) => !isHealthy).map(({ name }) => name);
  return down.length > 0 && voters.length - down.length < quorumSize(voters.length)
    ? `The source would have no quorum without quorate's members. Start ${down.join(", ")} again.`
    : undefined;
}

/** The next step towards the source's remaining members serving clients alone again. */
export function undoCutover(observed: Observation): Intent | undefined {
  const stopped = removeStoppedMember(observed);
  if (stopped) return stopped;
  const missingQuorum = missingSourceQuorum(observed);
  if (missingQuorum) return cutoverWait(missingQuorum);
  const service = observed.source?.service;
  if (service && isSwitched(observed, service)) return restoreService(observed, service);
  return isSwitchPending(observed)
    ? cutoverWait("Waiting for new connections to reach the source's members.")
    : undefined;
}

export const isCutoverAbandoned = (observed: Observation): boolean =>
  observed.cluster.awaitsWithdrawal === true &&
  activeAdoption(observed)?.stage === "CuttingOver" &&
  sourceVoters(observed).length > 0;

/** An EtcdCluster that is deleted during the cutover returns to the Joining stage, and then withdraws as usual. */
export const abandonCutover: StateRule = (observed) => {
  if (!observed.hasQuorum || !isCutoverAbandoned(observed) || undoCutover(observed)) return undefined;
  const names = sourceVoters(observed).map(({ name }) => name);
  const message = `The cutover is given up, because the EtcdCluster was deleted. The source keeps ${names.join(", ")}.`;
  const change = changeStage(observed, "Joining", { reason: "SourceChanged", message });
  return change && { ...change, needsLiveRead: true };
};
