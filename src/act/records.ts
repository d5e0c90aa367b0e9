import type { Ledger } from "../api/ledger.js";
import { FINALIZER, ledgerName } from "../api/names.js";
import { placeOf, type KubeApi } from "../kube/api.js";
import { hasCode, wordsOf } from "../kube/errors.js";
import { named } from "../kube/store.js";
import type { Revision } from "../model/revision.js";
import { claimOf } from "../resources/claim.js";
import { podOf } from "../resources/pod.js";
import { controllerRevisionOf, ledgerMapOf } from "../resources/records.js";
import { createOwn, type Context } from "./context.js";
import { withUserIDs } from "../kube/user-ids.js";
import { quotaOf } from "../model/space.js";
import type { Kind, KubeObject } from "../kube/kinds.js";

export async function setFinalizer(api: KubeApi, kind: Kind, object: KubeObject, isPresent: boolean): Promise<void> {
  const { finalizers, resourceVersion } = object.metadata;
  const others = finalizers.filter((name) => name !== FINALIZER);
  await api.merge(placeOf(kind, object), {
    metadata: { resourceVersion, finalizers: isPresent ? [...others, FINALIZER] : others },
  });
}

export async function writeLedger(context: Context, ledger: Ledger): Promise<void> {
  const { cluster } = context.observation;
  const map = ledgerMapOf(cluster, ledger);
  const stored = named(context.objects.ConfigMap, ledgerName(cluster.name));
  if (!stored) return void (await createOwn(context, "ConfigMap", map));
  await context.api.merge(placeOf("ConfigMap", map), {
    metadata: { resourceVersion: stored.metadata.resourceVersion },
    data: map.data,
  });
}

/** A revision is stored only after a dry run of its Pod and claim, so no member stops for one that cannot be made. */
export async function storeRevision(context: Context, revision: Revision): Promise<void> {
  const { api, observation } = context;
  const { cluster } = observation;
  const order = {
    template: revision.template,
    ticket: { kind: "Sealed" } as const,
    quota: quotaOf(observation, revision.template),
    metadata: { labels: {}, annotations: {} },
    neighbours: [],
  };
  const name = `${cluster.name}-dry-run`;
  const trials = [
    withUserIDs((assignsIDs) => api.tryOut("Pod", podOf(cluster, name, order, { assignsIDs }))),
    api.tryOut("PersistentVolumeClaim", claimOf(observation, name, revision)),
  ];
  for (const trial of await Promise.allSettled(trials)) {
    // A quota that the running members fill says nothing against the revision.
    const isFullQuota =
      trial.status === "rejected" && hasCode(trial.reason, 403) && wordsOf(trial.reason).includes("exceeded quota");
    if (trial.status === "rejected" && !isFullQuota) throw trial.reason;
  }
  await createOwn(context, "ControllerRevision", controllerRevisionOf(cluster, revision));
}
