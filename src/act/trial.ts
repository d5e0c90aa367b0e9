/** Asks the API server whether it would take a Pod, before anything depends on that. */
import { validEntries } from "../api/checks.js";
import { parseQuantity } from "../api/quantity.js";
import type { Template, UserMetadata } from "../api/spec.js";
import { hasCode } from "../kube/errors.js";
import { fitsInPlace, isOverQuota } from "../kube/quota.js";
import { withUserIDs } from "../kube/user-ids.js";
import type { Member } from "../model/member.js";
import { quotaOf } from "../model/space.js";
import { podOf } from "../resources/pod.js";
import type { Context } from "./context.js";

export function tryOutPod(
  { api, observation }: Context,
  name: string,
  template: Template,
  user?: UserMetadata,
): Promise<void> {
  const metadata = { labels: validEntries("labels", user), annotations: validEntries("annotations", user) };
  const order = {
    template,
    ticket: { kind: "Sealed" } as const,
    quota: quotaOf(observation, template),
    metadata,
    neighbours: [],
  };
  return withUserIDs((assignsIDs) => api.tryOut("Pod", podOf(observation.cluster, name, order, { assignsIDs })));
}

/** A container without a request has its limit for one. */
function amountOf({ resources: { requests, limits } }: Template, resource: string): number {
  const name = resource.replace(/^(requests|limits)\./, "");
  return parseQuantity((resource.startsWith("limits.") ? undefined : requests?.[name]) ?? limits?.[name] ?? "") ?? 0;
}

/** Throws the refusal that the member's next Pod would meet once its present one is gone. */
export async function tryOutSuccessor(context: Context, member: Member, next: Template): Promise<void> {
  const { metadata } = context.observation.cluster.spec.podTemplate ?? {};
  const present = member.revision?.template ?? next;
  try {
    // One that is down anyway is made without annotations that are refused.
    await tryOutPod(context, member.name, next, member.isHealthy ? metadata : { labels: metadata?.labels });
  } catch (error) {
    const fits = isOverQuota(error) && fitsInPlace(error, (name) => amountOf(next, name) - amountOf(present, name));
    // Admission comes before storage, so a Pod that is refused for its name alone has passed.
    if (!fits && !hasCode(error, 409)) throw error;
  }
}
