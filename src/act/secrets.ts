import type { V1Secret } from "@kubernetes/client-node";
import { ANNOTATIONS, LABELS } from "../api/names.js";
import { placeOf } from "../kube/api.js";
import { KubeError } from "../kube/errors.js";
import { contentOf, encode } from "../kube/secret.js";
import { named } from "../kube/store.js";
import { digest } from "../model/digest.js";
import { createAuthority, issueLeaf, type KeyPair } from "../pki/certificates.js";
import { keptMetadata } from "../resources/metadata.js";
import { TLS_KEYS, type LeafOrder, type SecretOrder } from "../resources/secret.js";
import { createOwn, ownLive, type Context } from "./context.js";

/** etcd reads its CAs only when it starts, so certificates from any other CA would cut running members off. */
function lostAuthority(name: string): KubeError {
  return new KubeError(
    0,
    "LostAuthority",
    `the Secret ${name} no longer holds the CA that the members trust; put it back, or set replicas to 0 for a new one`,
  );
}

const isRunning = ({ objects }: Context): boolean => objects.Pod.length > 0;

function issuerOf(context: Context, { issuer, keys }: LeafOrder): KeyPair {
  const secrets = context.objects.Secret;
  const { [TLS_KEYS.certificate]: certificate, [TLS_KEYS.key]: key } = contentOf(named(secrets, issuer));
  const trusted = secrets
    .filter(({ metadata }) => LABELS.member in metadata.labels)
    .flatMap((secret) => contentOf(secret)[keys.ca] ?? []);
  if (!certificate || !key || (isRunning(context) && trusted.some((ca) => ca !== certificate)))
    throw lostAuthority(issuer);
  return { certificate, key };
}

async function contentFor(
  context: Context,
  { name, isAuthority, leaves, texts }: SecretOrder,
): Promise<Record<string, string>> {
  if (isAuthority) {
    if (isRunning(context)) throw lostAuthority(name);
    const { certificate, key } = await createAuthority(name);
    return { [TLS_KEYS.certificate]: certificate, [TLS_KEYS.key]: key };
  }
  const content = { ...texts };
  for (const leaf of leaves) {
    const issuer = issuerOf(context, leaf);
    const { certificate, key } = await issueLeaf(issuer, leaf.commonName, leaf.hosts);
    Object.assign(content, {
      [leaf.keys.ca]: issuer.certificate,
      [leaf.keys.certificate]: certificate,
      [leaf.keys.key]: key,
    });
  }
  return content;
}

export async function writeSecret(context: Context, order: SecretOrder): Promise<void> {
  const { api, observation, objects } = context;
  const metadata = {
    ...keptMetadata(observation.cluster, order.name, order.member),
    annotations: { [ANNOTATIONS.source]: digest(order) },
  };
  const secret: V1Secret = {
    apiVersion: "v1",
    kind: "Secret",
    metadata,
    data: encode(await contentFor(context, order)),
  };
  // A CA is only ever created, so no stale cache can overwrite one.
  if (order.isAuthority) return createOwn(context, "Secret", { ...secret, type: "kubernetes.io/tls" } as V1Secret);
  await ownLive(context, "Secret", secret);
  const written = await api.apply("Secret", secret);
  const pod = order.member && named(objects.Pod, order.member);
  // Any change to a Pod makes the kubelet refresh its Secret volume now, and not in a minute.
  if (pod)
    await api.merge(placeOf("Pod", pod), {
      metadata: { annotations: { [ANNOTATIONS.source]: written.metadata.resourceVersion } },
    });
}
