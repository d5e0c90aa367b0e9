/** Reads the CAs and the Secrets. Only certificates enter the observation, and never a key or a password. */
import { memberSecretName } from "../../api/names.js";
import { oncePerObject } from "../../api/once.js";
import type { Context } from "../../cluster/context.js";
import { hasKeys, isInUse, KEYS, type SecretOrder } from "../../cluster/objects/secret.js";
import type { Observation } from "../../cluster/observation.js";
import { shownBy } from "../../etcd/shown.js";
import type { KubeObject } from "../../kube/kinds.js";
import { contentOf } from "../../kube/secret.js";
import { named } from "../../kube/store.js";
import { hasTLS } from "../../member/facts/address.js";
import { livePod } from "../../member/facts/facts.js";
import { findCopiedSecrets } from "./copied.js";
import { CA_KINDS, type CAFacts, type CAKind, type ServingFacts, type TrustedCAs } from "./facts.js";
import { keyringOf, trustedCAsOf } from "./keyring.js";
import { certificatesIn, idOf, isSignedBy, readingOf } from "./reading.js";
import { isAtRest, stageOf, summaryOf, tagged } from "./rotation.js";
import { spareSecretsOf, staleSecretsOf } from "./secrets.js";
import { serverSecretOf } from "./server-secret.js";
import { spareRootsOf } from "./serving.js";
import { sourceOf, type Source } from "./sources.js";

/** The CAs that a process trusts if it starts with this Secret. */
const trustedCAIDs = oncePerObject((secret: KubeObject) =>
  CA_KINDS.flatMap((kind) => tagged(kind, certificatesIn(contentOf(secret)[KEYS[kind].ca]))),
);

/**
 * A kubelet can take a minute to update a Secret volume, so the members' certificates are read before a CA is dropped.
 */
async function presentedCertificates({ observed, links }: Context, port: CAKind): Promise<string[]> {
  const endpoints = observed.members.filter(livePod).flatMap((member) => links.clientOf(member.name)?.endpoint ?? []);
  const shown = await Promise.all(endpoints.map((endpoint) => shownBy(endpoint, endpoint.ports[port])));
  return shown.filter((pem) => pem !== undefined);
}

/** A certificate from `tls.serverSecretName` has another issuer, so it does not delay dropping a CA. */
async function presentedLeaves(context: Context, kind: CAKind, cas: TrustedCAs): Promise<string[]> {
  const { spec, now } = context.observed;
  if (stageOf(cas) !== "Reissue" || now < cas.since + spec.tls.caOverlapSeconds * 1000) return [];
  return (await presentedCertificates(context, kind)).filter((pem) => cas.trusted.some((ca) => isSignedBy(pem, ca)));
}

async function observeServing(context: Context): Promise<ServingFacts | undefined> {
  const { observed, owned, objects } = context;
  if (!isInUse(observed, "serverCertificate")) return undefined;
  const { pair, ...secret } = await serverSecretOf(context);
  const stored = keyringOf(observed.cluster.name, objects.Secret)?.server;
  const serving = stored && { certificate: stored.certificate, roots: stored.roots, since: stored.since };
  const bundles = owned.secrets
    .filter(({ member }) => !member)
    .flatMap(({ name }) => contentOf(named(objects.Secret, name))[KEYS.client.ca] ?? []);
  const hasSpare = serving && spareRootsOf(serving, pair?.certificate).length > 0;
  return {
    ...secret,
    serving,
    wanted: pair?.certificate,
    areRootsKnown: bundles.every((bundle) => serving?.roots.every((root) => bundle.includes(root))),
    shown: hasSpare ? await presentedCertificates(context, "client") : [],
  };
}

async function observeCA(context: Context, kind: CAKind, source: Source): Promise<CAFacts> {
  const { observed, owned, objects } = context;
  const cas = trustedCAsOf(context, kind);
  const wanted = source.authority?.certificate;
  if (isAtRest(cas, wanted)) return { cas, wanted, bundles: [], leaves: [] };
  const isNeeded = ({ member, user }: SecretOrder): boolean =>
    !user && (!member || observed.members.some((each) => each.name === member && each.hasStarted));
  const contents = owned.secrets
    .filter(
      (order) =>
        order.leaves.some((leaf) => leaf.ca === kind) && (named(objects.Secret, order.name) ?? isNeeded(order)),
    )
    .map((order) => contentOf(named(objects.Secret, order.name)));
  return {
    cas,
    wanted,
    bundles: contents.flatMap(({ [KEYS[kind].ca]: bundle }) => (bundle ? [certificatesIn(bundle).map(idOf)] : [])),
    leaves: [
      ...contents.map((content) => content[KEYS[kind].certificate]),
      ...(await presentedLeaves(context, kind, cas)),
    ],
  };
}

async function observeCAs(context: Context): Promise<Partial<Observation>> {
  const { cluster, members, now, spec } = context.observed;
  const secrets = context.objects.Secret;
  const [clientCA, peerCA] = await Promise.all([sourceOf(context, "client"), sourceOf(context, "peer")]);
  const [client, peer] = await Promise.all([
    observeCA(context, "client", clientCA),
    observeCA(context, "peer", peerCA),
  ]);
  const stored = keyringOf(cluster.name, secrets);
  const server = await observeServing(context);
  // A copy of a key that is not needed any more is dropped.
  const isStored = stored !== undefined && (server !== undefined || !stored.server);
  const readMemberSecrets = <T>(read: (secret: KubeObject) => T): Record<string, T> =>
    Object.fromEntries(
      members.flatMap(({ name }) => {
        const secret = named(secrets, memberSecretName(name));
        return secret ? [[name, read(secret)]] : [];
      }),
    );
  const { from, to } = readingOf(client.wanted);
  const certificates = Object.assign(
    summaryOf(stored ? { client: client.cas, peer: peer.cas } : undefined, spec.tls.caOverlapSeconds * 1000),
    {
      inSecrets: readMemberSecrets(trustedCAIDs),
      problem: clientCA.problem ?? peerCA.problem,
      // cert-manager renews after two thirds of the life.
      endsAt: to > 0 && now > to - (to - from) / 6 ? to : undefined,
    },
  );
  const dueCAs = [clientCA, peerCA].filter(({ isDue }) => isDue).map(({ name }) => name);
  const secretVersions = readMemberSecrets(({ metadata }) => metadata.resourceVersion);
  return {
    certificates: hasTLS(cluster) ? certificates : undefined,
    keyring: { isStored, client, peer, server, dueCAs, secretVersions },
  };
}

export async function observeCertificates(context: Context): Promise<Partial<Observation>> {
  const { observed } = context;
  return {
    copiedSecrets: findCopiedSecrets(observed, context.objects.Secret),
    staleSecrets: await staleSecretsOf(context),
    outOfDate: [...observed.outOfDate, ...spareSecretsOf(context)],
    ...(hasKeys(observed) && (await observeCAs(context))),
  };
}
