/** Acts on the annotations through which a person asks for something. Each value acts once. */
import type { Ledger } from "../api/ledger.js";
import { GROUP, REQUESTS } from "../api/names.js";
import { isOurs } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { isCanary, isOut, joinerOf } from "../model/roster.js";
import type { Entry } from "./ledger-entry.js";
import { recover } from "./recovery.js";
import { afterAnswering, BY_NAME, isEarlier } from "../model/requests.js";

type Response = { effect: string; change: Partial<Ledger> } | { ignored: string };

function promote(cluster: Observation, name: string): Response {
  const [joiner, { rollout }] = [joinerOf(cluster), cluster.ledger];
  if (!rollout || !joiner || !isCanary(cluster, joiner)) return { ignored: "there is no canary" };
  if (joiner.name !== name) return { ignored: `the canary is ${joiner.name}` };
  return {
    effect: `${name} is promoted if its gates hold`,
    change: { rollout: { ...rollout, approved: { member: name, at: cluster.now } } },
  };
}

function retry({ ledger }: Observation): Response {
  if (ledger.rollout?.state !== "Error") return { ignored: "no rollout was rolled back" };
  return { effect: "the rolled-back revision is tried again", change: { rollout: undefined, failedJoin: undefined } };
}

function replace(cluster: Observation, name: string): Response | undefined {
  const member = cluster.members.find((each) => each.name === name && isOurs(each) && !isOut(cluster, each));
  if (!member) return { ignored: "the cluster has no member of that name" };
  // One at a time: this request waits for the last.
  return cluster.ledger.replacing ? undefined : { effect: `${name} will be replaced`, change: { replacing: name } };
}

const RESPONSES: Record<(typeof REQUESTS)[number], (cluster: Observation, value: string) => Response | undefined> = {
  promote,
  retry,
  replace,
  recover,
  restart: () => ({ effect: "the members restart one at a time", change: {} }),
};

export function answerRequest(cluster: Observation): Entry | undefined {
  const { acted } = cluster.ledger;
  const { requests } = cluster.cluster;
  // A copy of another cluster takes no request but the one that makes it a cluster of its own.
  for (const request of cluster.isCopy ? (["recover"] as const) : REQUESTS) {
    const value = requests[request];
    if (value === undefined || value === acted[request]) continue;
    const response = isEarlier(cluster.ledger, request, value)
      ? { ignored: "that value was answered before, and each acts once" }
      : RESPONSES[request](cluster, value);
    if (!response) continue;
    const [asked, done] = [
      `${GROUP}/${request}=${value.slice(0, 100)}`,
      afterAnswering(cluster.ledger, request, value),
    ];
    if ("ignored" in response) {
      return {
        change: done,
        notices: [{ reason: "RequestIgnored", message: `Ignored ${asked}: ${response.ignored}.` }],
      };
    }
    const message = `Accepted ${asked}: ${response.effect}.`;
    return { change: { ...response.change, ...done }, notices: [{ reason: "RequestAccepted", message }] };
  }
  return undefined;
}

/** A name may be asked for again once its annotation was taken off. */
export function forgetRequests({ ledger, cluster }: Observation): Entry | undefined {
  const isKept = ([request]: [string, string]): boolean => request in cluster.requests || !BY_NAME.includes(request);
  const kept = Object.entries(ledger.acted).filter(isKept);
  return kept.length < Object.keys(ledger.acted).length ? { change: { acted: Object.fromEntries(kept) } } : undefined;
}
