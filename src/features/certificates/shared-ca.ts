/**
 * Members accept every certificate from their CA. So if two clusters share a CA, each client of one can log in to the
 * other.
 */
import { z } from "zod";
import { GROUP } from "../../api/names.js";
import type { Context } from "../../cluster/context.js";
import type { Cluster } from "../../cluster/facts.js";
import type { KubeObject } from "../../kube/kinds.js";
import { owningClusterKey } from "../../kube/store.js";
import type { KeyPair } from "./issue.js";
import { readKeyring, readTrustedCAs } from "./keyring.js";
import { certificateID } from "./reading.js";

/** This annotation on the Secret of a provided CA allows several clusters to share it, and so their clients. */
const SHARED = `${GROUP}/shared-ca`;

const NamesCA = z.object({ tls: z.object({ caSecretName: z.string() }) });

/** Of two clusters that are applied together, neither has a keyring yet. The older one gets the CA. */
function askedFirst({ metadata, spec }: KubeObject, cluster: Cluster): boolean {
  const lead = cluster.createdAt - Date.parse(metadata.creationTimestamp ?? "");
  const isOlder = lead > 0 || (lead === 0 && metadata.name < cluster.name);
  return isOlder && NamesCA.safeParse(spec).data?.tls.caSecretName === cluster.spec.tls.caSecretName;
}

/** Why the cluster must not begin to trust this CA. A CA that it trusts already is never taken away. */
export function sharedCAProblem(context: Context, secret: KubeObject, authority: KeyPair): string | undefined {
  const { store, observed } = context;
  const { cluster } = observed;
  const id = certificateID(authority.certificate);
  const trusted = readTrustedCAs(context, "client").trusted.map(certificateID);
  if (trusted.includes(id) || secret.metadata.annotations[SHARED] === "true") return undefined;
  const isNeighbour = ({ metadata }: KubeObject): boolean => metadata.namespace === cluster.namespace;
  const usesCA = (other: KubeObject): boolean => {
    const secrets = store.cached(owningClusterKey("EtcdCluster", other))?.Secret ?? [];
    const theirs = readKeyring(other.metadata.name, secrets)?.client;
    const ids = theirs?.trusted.map(certificateID) ?? [];
    // The two clusters already share a CA, and this is its renewal.
    if (ids.some((each) => trusted.includes(each))) return false;
    // A certificate is public, so for a cluster in another namespace only the same private key counts.
    if (theirs?.signer?.key.trim() === authority.key.trim()) return true;
    return isNeighbour(other) && (ids.includes(id) || askedFirst(other, cluster));
  };
  const other = store.all("EtcdCluster").find((each) => each.metadata.uid !== cluster.uid && usesCA(each));
  if (!other) return undefined;
  const who = isNeighbour(other) ? `The cluster ${other.metadata.name}` : "A cluster in another namespace";
  return (
    `${who} uses the CA in the Secret ${secret.metadata.name}, so its clients, root included, could log in here. ` +
    `Give this cluster a CA of its own, or annotate that Secret with ${SHARED}=true`
  );
}
