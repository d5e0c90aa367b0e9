/** Compares the Secrets with what they should hold. */
import { ANNOTATIONS, keyringName, LABELS, memberSecretName } from "../api/names.js";
import { oncePerObject } from "../api/once.js";
import type { KubeObject } from "../kube/kinds.js";
import { contentOf } from "../kube/secret.js";
import { named } from "../kube/store.js";
import { hasTLS } from "../model/address.js";
import { digest } from "../model/digest.js";
import type { Observation } from "../model/observation.js";
import type { Drift } from "../model/step.js";
import type { Keyring, Realm } from "../pki/keyring.js";
import { certificatesIn, isSignedBy, readingOf } from "../pki/reading.js";
import { TOKEN_KEY } from "../resources/flags.js";
import { KEYS, type LeafOrder, type SecretOrder } from "../resources/secret.js";
import { sourceOf } from "./authorities.js";
import type { Details } from "./details.js";
import { shownIn, trustOf, type Trust } from "./trust.js";
import { passwordsOf, rollOf, type Passwords, type Roll } from "./users.js";
import type { Links } from "../etcd/links.js";
import { livePod } from "../model/member.js";

/** All that holds a key or a password. `act` needs it; `plan` and `status` never see it. */
export interface Vault {
  trust?: Trust;
  passwords: Passwords;
  roll?: Roll;
}

export async function readVault(
  cluster: Observation,
  orders: SecretOrder[],
  secrets: KubeObject[],
  { details, links }: { details: Details; links: Links },
): Promise<Vault> {
  if (!hasTLS(cluster.cluster)) return { passwords: {} };
  const [client, peer, passwords, shown] = await Promise.all([
    sourceOf(cluster.cluster, "client", secrets, details),
    sourceOf(cluster.cluster, "peer", secrets, details),
    passwordsOf(cluster.cluster.namespace, orders, details),
    shownIn(cluster, secrets, links),
  ]);
  const trust = trustOf({ cluster, orders, secrets, shown }, { client, peer });
  const stored = { orders, secrets, passwords, tokenKey: trust.keyring?.tokenKey };
  return { trust, passwords, roll: cluster.cluster.spec.auth.enabled ? rollOf(cluster, stored) : undefined };
}

/** Members trust the CAs alone, and not what else their roots have signed. Many clients need the way to the root. */
const bundlesOf = oncePerObject(({ trusted }: Realm) => ({
  member: trusted.map((chain) => certificatesIn(chain)[0]).join(""),
  client: [...new Set(trusted.flatMap((chain) => certificatesIn(chain)))].join(""),
}));

/** All of a Secret's content that is not made at random. */
export function textsOf(
  order: SecretOrder,
  keyring: Keyring | undefined,
  passwords: Passwords,
): Record<string, string> {
  const password = passwords[order.name]?.password;
  const texts = { ...order.texts, ...(password && { password }) };
  if (!keyring) return texts;
  const holder = order.member ? "member" : "client";
  const bundles = order.leaves.map(({ realm }) => [KEYS[realm].ca, bundlesOf(keyring[realm])[holder]] as const);
  return { ...texts, ...Object.fromEntries(bundles), ...(order.member && { [TOKEN_KEY]: keyring.tokenKey }) };
}

export const isAsOrdered = (secret: KubeObject | undefined, order: SecretOrder): boolean =>
  secret?.metadata.annotations[ANNOTATIONS.source] === digest(order);

/** While no CA can sign, a certificate that is there has to do. */
export function isLeafGood(
  secret: KubeObject | undefined,
  { realm }: LeafOrder,
  keyring: Keyring,
  now: number,
): boolean {
  const { [KEYS[realm].certificate]: certificate, [KEYS[realm].key]: key } = contentOf(secret);
  const { signer } = keyring[realm];
  if (!certificate || !key) return false;
  return !signer || (now < readingOf(certificate).renewAt && isSignedBy(certificate, signer.certificate));
}

function isCurrent(secret: KubeObject | undefined, order: SecretOrder, vault: Vault, now: number): boolean {
  const [content, keyring] = [contentOf(secret), vault.trust?.keyring];
  const texts = Object.entries(textsOf(order, keyring, vault.passwords));
  const canIssue = order.leaves.every(({ realm }) => keyring?.[realm].signer);
  return (
    secret !== undefined &&
    texts.every(([key, text]) => content[key] === text) &&
    Boolean(order.password) === Boolean(content.password) &&
    order.leaves.every((leaf) => keyring && isLeafGood(secret, leaf, keyring, now)) &&
    (isAsOrdered(secret, order) || !canIssue)
  );
}

/** Until authentication is on, a user's certificate would open everything. */
function isWritable({ ledger, clusterID }: Observation, order: SecretOrder, vault: Vault, exists: boolean): boolean {
  const keyring = vault.trust?.keyring;
  if (order.leaves.length === 0) return true;
  if (!keyring || (!clusterID && !keyring.client.signer)) return false;
  if (exists || !order.user) return true;
  if (!ledger.users || ledger.users.taken.includes(order.user)) return false;
  // A certificate is issued only once its name is known to be ours. A password must be stored before etcd gets it.
  return order.password
    ? !vault.passwords[order.name]?.problem
    : ledger.users.applied !== undefined && ledger.users.applied === vault.roll?.users.digest;
}

/** Any change to a Pod makes the kubelet refresh its Secret volume now, and not in a minute. */
function podsBehind({ members }: Observation, secrets: KubeObject[]): Drift[] {
  return members.flatMap((member): Drift[] => {
    const [pod, secret] = [livePod(member), named(secrets, memberSecretName(member.name))];
    const isBehind = pod && secret && pod.annotations[ANNOTATIONS.source] !== secret.metadata.resourceVersion;
    return isBehind ? [{ action: "Apply", kind: "Pod", name: member.name }] : [];
  });
}

/** Each comes after those that sign it. */
export function secretDrift(cluster: Observation, orders: SecretOrder[], secrets: KubeObject[], vault: Vault): Drift[] {
  const { sources = {}, next } = vault.trust ?? {};
  const authorities = Object.values<Trust["sources"]["client"]>(sources).filter(({ isDue }) => isDue);
  const stale = orders.filter((order) => {
    const secret = named(secrets, order.name);
    return isWritable(cluster, order, vault, secret !== undefined) && !isCurrent(secret, order, vault, cluster.now);
  });
  const due: { name: string; member?: string }[] = [
    ...authorities,
    ...(next ? [{ name: keyringName(cluster.cluster.name) }] : []),
    ...stale,
  ];
  const spare = secrets.filter(({ metadata: { name, labels, deletionTimestamp } }) => {
    const isSomebodys = LABELS.member in labels || LABELS.user in labels;
    const isTaken = cluster.ledger.users?.taken.includes(labels[LABELS.user] ?? "");
    return isSomebodys && !deletionTimestamp && (isTaken || !orders.some((order) => order.name === name));
  });
  return [
    ...due.map(({ name, member }): Drift => ({ action: "Apply", kind: "Secret", name, member })),
    ...podsBehind(cluster, secrets),
    ...spare.map(({ metadata: { name } }): Drift => ({ action: "Delete", kind: "Secret", name })),
  ];
}
