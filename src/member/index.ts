import { isStopped } from "../cluster/mode.js";
import type { Observation } from "../cluster/observation.js";
import type { Feature, Reply } from "../plan/feature.js";
import type { StateChange } from "../plan/intent.js";
import { MEMBER_ACTORS } from "./act/actors.js";
import { isOurs } from "./facts/owner.js";
import { isOut } from "./facts/roles.js";
import { isBlind, survivorsOf } from "./facts/survivors.js";
import { lockoutOf } from "./holds.js";
import { forgetFailedJoin, noteFailedJoin } from "./join/deadline.js";
import { noteShortLived, wakeUpSteps } from "./repair.js";
import { scale } from "./scale.js";

/** Why etcd can take no change of its membership. An accepted request would wait, and act at a moment that nobody chose. */
function whyNotReplaceable(observed: Observation, name: string): string | undefined {
  if (isStopped(observed)) return "replicas is 0, and a member can be replaced only while the cluster runs";
  if (observed.hasQuorum) return lockoutOf(observed)?.message.replace(/\.$/, "");
  if (!observed.clusterID) return "the cluster's first member has not started yet";
  if (isBlind(observed)) return "the operator cannot reach the members, so it cannot change the membership";
  const isLastCopy =
    survivorsOf(observed)
      .map((survivor) => survivor.name)
      .join() === name;
  const lastCopy = isLastCopy ? `, and ${name} has the only copy of the data` : "";
  return `there is no quorum, which etcd needs to add or remove a member${lastCopy}. The Ready condition says what to do`;
}

function replace(observed: Observation, name: string): Reply | undefined {
  const member = observed.members.find((each) => each.name === name && isOurs(each) && !isOut(observed, each));
  if (!member) return { ignored: "the cluster has no member of that name" };
  const ignored = whyNotReplaceable(observed, name);
  if (ignored) return { ignored };
  // Members are replaced one at a time, so this request waits for the last.
  return observed.storedState.replacing
    ? undefined
    : { effect: `${name} will be replaced`, change: { replacing: name } };
}

function forgetReplaced(observed: Observation): StateChange | undefined {
  const { replacing } = observed.storedState;
  const isThere = observed.members.some((member) => member.name === replacing && !isOut(observed, member));
  return replacing && observed.hasQuorum && !isThere ? { change: { replacing: undefined } } : undefined;
}

/** Taking the annotation off takes the request back, for as long as etcd lists the member. */
function cancelReplace({ storedState: { replacing, acted }, cluster, members }: Observation): StateChange | undefined {
  const isListed = members.some(({ name, etcdMember }) => name === replacing && etcdMember);
  if (!replacing || acted.replace === undefined || cluster.requests.replace !== undefined) return undefined;
  const message = `${replacing} is not replaced after all, as the annotation was taken off.`;
  return { change: { replacing: undefined }, events: isListed ? [{ reason: "RequestCancelled", message }] : [] };
}

/** Scaling and replacing on request ask the machine as any feature does. */
export const membership = {
  name: "the membership",
  rules: [forgetReplaced, cancelReplace, noteFailedJoin, forgetFailedJoin, noteShortLived],
  requests: { replace },
  intents: (observed) => [scale(observed)],
  background: wakeUpSteps,
  act: MEMBER_ACTORS,
} satisfies Feature;
