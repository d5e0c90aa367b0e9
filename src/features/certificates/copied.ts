/** Secrets that were copied from another namespace. With them, two clusters would accept each other's clients and peers. */
import { ANNOTATIONS, clientName } from "../../api/names.js";
import type { Observation } from "../../cluster/observation.js";
import type { KubeObject } from "../../kube/kinds.js";
import { secretValues } from "../../kube/secret.js";
import { named } from "../../kube/store.js";
import type { Decision } from "../../plan/proposal.js";
import type { CopiedSecret } from "./facts.js";

/**
 * A Secret records its namespace in an annotation. For an older Secret without one, the host in the client Secret gives
 * the namespace, so the client Secret is deleted last. That host is ignored once the cluster has run in this namespace.
 */
export function findCopiedSecrets({ cluster, clusterID }: Observation, secrets: KubeObject[]): CopiedSecret[] {
  const client = named(secrets, clientName(cluster.name));
  const presumed = clusterID ? undefined : secretValues(client).host?.split(".")[1];
  return secrets
    .toSorted((a, b) => Number(a === client) - Number(b === client))
    .flatMap(({ metadata: { name, annotations, deletionTimestamp } }) => {
      const origin = annotations[ANNOTATIONS.namespace] ?? presumed ?? cluster.namespace;
      const isWanted = origin === cluster.namespace || name === cluster.spec.tls.caSecretName;
      return isWanted ? [] : [{ name, origin, isDeleting: deletionTimestamp !== undefined }];
    });
}

/** No member starts, and no certificate is issued, until the last copy is gone. */
export function replaceCopiedSecrets({ copiedSecrets = [], clusterID }: Observation): Decision | undefined {
  const [next] = copiedSecrets;
  if (!next) return undefined;
  const { name, origin, isDeleting } = next;
  const message = `The Secret ${name} was copied from the namespace ${origin}, and is replaced by one of this cluster's own.`;
  const progress = { topic: "Hold", reason: clusterID ? "RotatingCA" : "Creating", message } as const;
  if (isDeleting)
    return { progress: { ...progress, message: `${message} A finalizer blocks its deletion: remove that finalizer.` } };
  const change = { action: "Delete", kind: "Secret", name } as const;
  return { progress, step: { kind: "ApplyChange", change, events: [{ reason: "CopiedSecretReplaced", message }] } };
}
