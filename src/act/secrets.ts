import { randomBytes } from "node:crypto";
import type { V1Secret } from "@kubernetes/client-node";
import { ANNOTATIONS, keyringName, LABELS, memberSecretName } from "../api/names.js";
import { placeOf } from "../kube/api.js";
import { KubeError } from "../kube/errors.js";
import type { KubeObject } from "../kube/kinds.js";
import { contentOf, encode } from "../kube/secret.js";
import { named } from "../kube/store.js";
import { digest } from "../model/digest.js";
import { isAsOrdered, isLeafGood, textsOf } from "../observe/secrets.js";
import { keptMetadata } from "../resources/metadata.js";
import { KEYRING_KEY, KEYS, type LeafOrder, type SecretOrder } from "../resources/secret.js";
import { createOwn, type Context } from "./context.js";

/** Only the very Secret that was observed is overwritten, so no stale cache can undo a key or a password. */
function put(context: Context, secret: V1Secret, content: Record<string, string>): Promise<KubeObject> {
  const seen = named(context.objects.Secret, secret.metadata?.name ?? "");
  const data = encode(content);
  if (!seen) return createOwn(context, "Secret", { apiVersion: "v1", kind: "Secret", ...secret, data } as V1Secret);
  const annotations = { [ANNOTATIONS.source]: secret.metadata?.annotations?.[ANNOTATIONS.source] };
  return context.api.merge(placeOf("Secret", secret), {
    metadata: { ...secret.metadata, annotations, resourceVersion: seen.metadata.resourceVersion },
    // What others have added stays.
    data: { password: null, username: null, ...data },
  });
}

async function leafFor(context: Context, order: SecretOrder, leaf: LeafOrder): Promise<Record<string, string>> {
  const { objects, vault, observation } = context;
  const [secret, keyring, keys] = [named(objects.Secret, order.name), vault.trust?.keyring, KEYS[leaf.realm]];
  const signer = keyring?.[leaf.realm].signer;
  if (keyring && isLeafGood(secret, leaf, keyring, observation.now) && (!signer || isAsOrdered(secret, order)))
    return {};
  if (!signer) throw new KubeError(0, "NoAuthority", "no CA that the members trust can sign it; see CertificatesReady");
  const { issueLeaf } = await import("../pki/certificates.js");
  const { certificate, key } = await issueLeaf(signer, leaf.commonName, leaf.hosts);
  return { [keys.certificate]: certificate, [keys.key]: key };
}

async function writeOrdered(context: Context, order: SecretOrder): Promise<void> {
  const { observation, objects, vault } = context;
  const keyring = vault.trust?.keyring;
  const password = contentOf(named(objects.Secret, order.name)).password || randomBytes(24).toString("base64url");
  const content = { ...(order.password && { password }), ...textsOf(order, keyring, vault.passwords) };
  for (const leaf of order.leaves) Object.assign(content, await leafFor(context, order, leaf));
  const metadata = keptMetadata(observation.cluster, order.name, order.member);
  const labels = { ...metadata.labels, ...(order.user && { [LABELS.user]: order.user }) };
  const isIssued = order.leaves.every(({ realm }) => keyring?.[realm].signer);
  const annotations = { ...metadata.annotations, ...(isIssued && { [ANNOTATIONS.source]: digest(order) }) };
  await put(context, { metadata: { ...metadata, labels, annotations } }, content);
}

export async function tellOfSecret({ api, objects, observation }: Context, member: string): Promise<void> {
  const version = named(objects.Secret, memberSecretName(member))?.metadata.resourceVersion;
  const place = { kind: "Pod", namespace: observation.cluster.namespace, name: member } as const;
  const uid = named(objects.Pod, member)?.metadata.uid;
  await api.merge(place, { metadata: { uid, annotations: { [ANNOTATIONS.source]: version } } });
}

export async function writeSecret(context: Context, name: string): Promise<void> {
  const { observation, support, vault } = context;
  const order = support.secrets.find((each) => each.name === name);
  if (order) return writeOrdered(context, order);
  const metadata = keptMetadata(observation.cluster, name);
  if (name === keyringName(observation.cluster.name)) {
    await put(context, { metadata }, { [KEYRING_KEY]: JSON.stringify(vault.trust?.next) });
    return;
  }
  const { createAuthority } = await import("../pki/certificates.js");
  const { certificate, key } = await createAuthority(name);
  await put(
    context,
    { metadata, type: "kubernetes.io/tls" },
    { [KEYS.client.certificate]: certificate, [KEYS.client.key]: key },
  );
}
