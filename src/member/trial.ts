/** Asks the API server whether it would take a Pod, before anything depends on that. */
import { validEntries } from "../api/checks.js";
import { parseQuantity } from "../api/quantity.js";
import type { Template, UserMetadata } from "../api/spec.js";
import { createOwn, type Context } from "../cluster/context.js";
import type { Member } from "../cluster/member.js";
import { controllerRevisionOf } from "../cluster/objects/records.js";
import { quotaOf } from "../cluster/quota.js";
import type { Revision } from "../cluster/revision.js";
import { hasCode } from "../kube/errors.js";
import { fitsInPlace, isOverQuota } from "../kube/quota.js";
import { withUserIDs } from "../kube/user-ids.js";
import { claimManifest } from "./objects/claim.js";
import { podManifest } from "./objects/pod.js";

export function tryOutPod(
  { api, observed }: Context,
  name: string,
  template: Template,
  user?: UserMetadata,
): Promise<void> {
  const metadata = { labels: validEntries("labels", user), annotations: validEntries("annotations", user) };
  const order = {
    template,
    initialCluster: { kind: "Locked" } as const,
    quota: quotaOf(observed, template),
    metadata,
    neighbours: [],
  };
  return withUserIDs((assignsIDs) => api.tryOut("Pod", podManifest(observed.cluster, name, order, { assignsIDs })));
}

/** A container without a request has its limit for one. */
function amountOf({ resources: { requests, limits } }: Template, resource: string): number {
  const name = resource.replace(/^(requests|limits)\./, "");
  return parseQuantity((resource.startsWith("limits.") ? undefined : requests?.[name]) ?? limits?.[name] ?? "") ?? 0;
}

/** Throws the refusal that the member's next Pod would meet once its present one is gone. */
export async function tryOutSuccessor(context: Context, member: Member, next: Template): Promise<void> {
  const { metadata } = context.observed.spec.podTemplate ?? {};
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

/** A revision is stored only after a dry run of its Pod and claim, so no member stops for one that cannot be made. */
export async function storeRevision(context: Context, revision: Revision): Promise<void> {
  const { api, observed } = context;
  const { cluster } = observed;
  const name = `${cluster.name}-dry-run`;
  const trials = [
    tryOutPod(context, name, revision.template, { labels: cluster.spec.podTemplate?.metadata?.labels }),
    api.tryOut("PersistentVolumeClaim", claimManifest(observed, name, revision)),
  ];
  for (const trial of await Promise.allSettled(trials)) {
    // A quota that the running members fill says nothing against the revision.
    if (trial.status === "rejected" && !isOverQuota(trial.reason)) throw trial.reason;
  }
  await createOwn(context, "ControllerRevision", controllerRevisionOf(cluster, revision));
}
