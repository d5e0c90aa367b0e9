import type { Ledger } from "../api/ledger.js";
import { FINALIZER, ledgerName } from "../api/names.js";
import { placeOf, type KubeApi } from "../kube/api.js";
import { named } from "../kube/store.js";
import type { Revision } from "../model/revision.js";
import { claimOf } from "../resources/claim.js";
import { controllerRevisionOf, ledgerMapOf } from "../resources/records.js";
import { createOwn, type Context } from "./context.js";
import type { Kind, KubeObject } from "../kube/kinds.js";
import { isOverQuota } from "../kube/quota.js";
import { tryOutPod } from "./trial.js";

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
  const name = `${cluster.name}-dry-run`;
  const trials = [
    tryOutPod(context, name, revision.template, { labels: cluster.spec.podTemplate?.metadata?.labels }),
    api.tryOut("PersistentVolumeClaim", claimOf(observation, name, revision)),
  ];
  for (const trial of await Promise.allSettled(trials)) {
    // A quota that the running members fill says nothing against the revision.
    if (trial.status === "rejected" && !isOverQuota(trial.reason)) throw trial.reason;
  }
  await createOwn(context, "ControllerRevision", controllerRevisionOf(cluster, revision));
}
