/** Each value of a request acts once, even if a GitOps tool puts it back after another. */
import { digest } from "../api/digest.js";
import { GROUP, REQUESTS, type Requests } from "../api/names.js";
import type { StoredState } from "../api/stored-state.js";
import type { Feature } from "./feature.js";
import type { StateChange } from "./intent.js";
import type { Observation } from "../cluster/observation.js";

type Request = keyof Requests;

/** These name a member or a cluster, and such names never come back. So one that was asked for too early may be asked for again. */
const BY_NAME: readonly string[] = ["promote", "replace", "cutover"];
const REMEMBERED = 200;

export const isEarlier = ({ earlier = [] }: StoredState, request: Request, value: string): boolean =>
  earlier.includes(digest([request, value]));

/** What the stored state holds once that value has been answered. */
function afterAnswering(storedState: StoredState, request: Request, value: string): Partial<StoredState> {
  const acted = { ...storedState.acted, [request]: value };
  const last = storedState.acted[request];
  if (last === undefined || BY_NAME.includes(request)) return { acted };
  const earlier = [...new Set([...(storedState.earlier ?? []), digest([request, last])])].slice(-REMEMBERED);
  if (request !== "restart") return { acted, earlier };
  return {
    acted,
    earlier,
    restart: isEarlier(storedState, request, value) ? (storedState.restart ?? last) : undefined,
  };
}

/** The restart that the members should have had. Taking the annotation off, or back, asks for none. */
export function restartOf({ restart }: Requests, storedState: StoredState): string | undefined {
  const isNew = restart !== undefined && !isEarlier(storedState, "restart", restart);
  return isNew ? restart : (storedState.restart ?? storedState.acted.restart);
}

/** Answers the first of these requests that has a new value. */
export function answerRequest(
  observed: Observation,
  repliers: NonNullable<Feature["requests"]>,
): StateChange | undefined {
  const { storedState, cluster } = observed;
  for (const name of REQUESTS) {
    const value = cluster.requests[name];
    const replier = repliers[name];
    if (!replier || value === undefined || value === storedState.acted[name]) continue;
    const reply = isEarlier(storedState, name, value)
      ? { ignored: "that value was answered before, and each acts once" }
      : replier(observed, value);
    if (!reply) continue;
    const request = `${GROUP}/${name}=${value.slice(0, 100)}`;
    const done = afterAnswering(storedState, name, value);
    if ("ignored" in reply)
      return {
        change: done,
        events: [{ reason: "RequestIgnored", request, message: `Ignored ${request}: ${reply.ignored}.` }],
      };
    const message = `Accepted ${request}: ${reply.effect}.`;
    return { change: { ...reply.change, ...done }, events: [{ reason: "RequestAccepted", request, message }] };
  }
  return undefined;
}

/** A name may be asked for again once its annotation was taken off. */
export function forgetRequests({ storedState, cluster }: Observation): StateChange | undefined {
  const isKept = ([request]: [string, string]): boolean => request in cluster.requests || !BY_NAME.includes(request);
  const kept = Object.entries(storedState.acted).filter(isKept);
  return kept.length < Object.keys(storedState.acted).length
    ? { change: { acted: Object.fromEntries(kept) } }
    : undefined;
}
