/** Finds the CA that should sign in each realm. */
import { caName, keyringName, peerCAName } from "../api/names.js";
import { oncePerObject } from "../api/once.js";
import type { KubeObject } from "../kube/kinds.js";
import { contentOf } from "../kube/secret.js";
import { named } from "../kube/store.js";
import type { Cluster } from "../model/facts.js";
import { checkAuthority, timeProblem } from "../pki/authority.js";
import type { KeyPair } from "../pki/certificates.js";
import type { RealmName } from "../pki/keyring.js";
import { readingOf } from "../pki/reading.js";
import type { Details } from "./details.js";

export interface Source {
  name: string;
  authority?: KeyPair;
  problem?: string;
  /** Whether quorate should make a new CA in that Secret. */
  isDue?: boolean;
}

const check = oncePerObject((secret: KubeObject) => checkAuthority(contentOf(secret)));

function sourceIn(name: string, secret: KubeObject, now: number): Source {
  const checked = check(secret);
  const { authority } = checked;
  const problem = authority ? timeProblem(authority, now) : checked.problem;
  return problem ? { name, problem: `The CA in the Secret ${name} cannot be used: ${problem}` } : { name, authority };
}

async function provided({ namespace, spec }: Cluster, details: Details, now: number): Promise<Source> {
  const name = spec.tls.caSecretName;
  if (!name) return { name: "", problem: "spec.tls.caSecretName names no CA" };
  const { secret, problem } = await details.secret(namespace, name);
  return secret
    ? sourceIn(name, secret, now)
    : { name, problem: `The Secret ${name} of spec.tls.caSecretName ${problem}` };
}

export async function sourceOf(
  cluster: Cluster,
  realm: RealmName,
  secrets: KubeObject[],
  details: Details,
): Promise<Source> {
  const now = Date.now();
  if (realm === "client" && cluster.spec.tls.mode === "Provided") return provided(cluster, details, now);
  const name = (realm === "client" ? caName : peerCAName)(cluster.name);
  const own = named(secrets, name);
  if (own) {
    const { authority } = check(own);
    return authority && now >= readingOf(authority.certificate).renewAt
      ? { name, isDue: true }
      : sourceIn(name, own, now);
  }
  // A person who swaps a cluster's CA rarely copies our labels. That Secret is read, and never written.
  const swapped = named(secrets, keyringName(cluster.name)) && (await details.secret(cluster.namespace, name)).secret;
  return swapped ? sourceIn(name, swapped, now) : { name, isDue: true };
}
