/** Reads the keyring, and works out what it should be now. */
import { keyringName, LABELS } from "../api/names.js";
import { oncePerObject } from "../api/once.js";
import type { KubeObject } from "../kube/kinds.js";
import { contentOf } from "../kube/secret.js";
import { named } from "../kube/store.js";
import { livePod } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { isOut } from "../model/roster.js";
import { trustedBy, type Certificates } from "../model/security.js";
import { createKeys } from "../pki/keys.js";
import { advance, Keyring, REALMS, stageOf, type Realm, type RealmName, type Situation } from "../pki/keyring.js";
import { certificatesIn, idOf, readingOf } from "../pki/reading.js";
import { TOKEN_KEY } from "../resources/flags.js";
import { KEYRING_KEY, KEYS, type SecretOrder } from "../resources/secret.js";
import type { Source } from "./authorities.js";
import type { Links } from "../etcd/links.js";
import { shownBy } from "../etcd/shown.js";

export interface Trust {
  sources: Record<RealmName, Source>;
  /** Certificates are issued from the stored keyring alone. */
  keyring?: Keyring;
  /** What to store in its place, if anything. */
  next?: Keyring;
  certificates: Certificates;
}

const keyringIn = oncePerObject((secret: KubeObject): Keyring | undefined => {
  try {
    return Keyring.parse(JSON.parse(contentOf(secret)[KEYRING_KEY] ?? ""));
  } catch {
    return undefined;
  }
});

export function keyringOf(cluster: string, secrets: KubeObject[]): Keyring | undefined {
  const secret = named(secrets, keyringName(cluster));
  return secret && keyringIn(secret);
}

const tagged = (realm: RealmName, pems: (string | undefined)[]): string[] =>
  pems.flatMap((pem) => (pem ? [`${realm}:${idOf(pem)}`] : []));

/** The CAs that a process trusts if it starts with this Secret. */
export const trustsIn = oncePerObject((secret: KubeObject) =>
  REALMS.flatMap((realm) => tagged(realm, certificatesIn(contentOf(secret)[KEYS[realm].ca]))),
);

/** Without a keyring, the members' Secrets tell what is trusted. The keys of those CAs are not there. */
function rebuild(secrets: KubeObject[], now: number): Keyring {
  const contents = secrets.filter(({ metadata }) => LABELS.member in metadata.labels).map(contentOf);
  const realm = (name: RealmName): Realm => ({
    trusted: [...new Set(contents.flatMap((content) => certificatesIn(content[KEYS[name].ca])))],
    since: now,
  });
  const tokenKey = contents.find((content) => content[TOKEN_KEY])?.[TOKEN_KEY] ?? createKeys().privateKey;
  return { client: realm("client"), peer: realm("peer"), tokenKey };
}

interface Holdings {
  cluster: Observation;
  orders: SecretOrder[];
  secrets: KubeObject[];
  /** The certificates that the members show. A kubelet may lag a minute or more behind a Secret. */
  shown: Record<RealmName, string[]>;
}

function situationOf(
  { cluster, orders, secrets, shown }: Holdings,
  name: RealmName,
  realm: Realm,
): Omit<Situation, "wanted"> {
  const { now, members } = cluster;
  const oldest = tagged(name, realm.trusted.slice(0, 1));
  const pods = members.filter((member) => !isOut(cluster, member)).flatMap((member) => livePod(member) ?? []);
  const isNeeded = ({ member, user }: SecretOrder): boolean =>
    !user && (!member || members.some((each) => each.name === member && each.hasStarted));
  const contents = orders
    .filter(
      (order) => order.leaves.some((leaf) => leaf.realm === name) && (named(secrets, order.name) ?? isNeeded(order)),
    )
    .map((order) => contentOf(named(secrets, order.name)));
  return {
    now,
    overlapMs: cluster.clusterID ? cluster.cluster.spec.tls.caOverlapSeconds * 1000 : 0,
    holders: [
      ...pods.map((pod) => trustedBy(pod, { oldest }).map((id) => id.replace(`${name}:`, ""))),
      ...contents.flatMap(({ [KEYS[name].ca]: bundle }) => (bundle ? [certificatesIn(bundle).map(idOf)] : [])),
    ],
    leaves: [...contents.map((content) => content[KEYS[name].certificate]), ...shown[name]],
  };
}

/** Members are asked only when nothing else keeps the old CA. */
export async function shownIn(
  { cluster, members, now }: Observation,
  secrets: KubeObject[],
  links: Links,
): Promise<Holdings["shown"]> {
  const keyring = keyringOf(cluster.name, secrets);
  const ask = async (name: RealmName): Promise<string[]> => {
    const realm = keyring?.[name];
    if (!realm || stageOf(realm) !== "Reissue" || now < realm.since + cluster.spec.tls.caOverlapSeconds * 1000)
      return [];
    const endpoints = members.filter(livePod).flatMap((member) => links.clientOf(member.name)?.endpoint ?? []);
    return (await Promise.all(endpoints.map((endpoint) => shownBy(endpoint, endpoint.ports[name])))).flatMap(
      (pem) => pem ?? [],
    );
  };
  return { client: await ask("client"), peer: await ask("peer") };
}

function summaryOf(
  { cluster, now }: Observation,
  keyring: Keyring | undefined,
  sources: Trust["sources"],
): Certificates {
  const each = (pick: (realm: Realm) => (string | undefined)[]): string[] =>
    keyring ? REALMS.flatMap((name) => tagged(name, pick(keyring[name]))) : [];
  const rotating = keyring && REALMS.map((name) => keyring[name]).find(stageOf);
  const { from, to } = readingOf(sources.client.authority?.certificate);
  return {
    trusted: each(({ trusted }) => trusted),
    oldest: each(({ trusted }) => trusted.slice(0, 1)),
    signers: each(({ signer }) => [signer?.certificate]),
    stage: rotating && stageOf(rotating),
    stageEndsAt: rotating && rotating.since + cluster.spec.tls.caOverlapSeconds * 1000,
    problem: sources.client.problem ?? sources.peer.problem,
    // cert-manager renews after two thirds of the life.
    endsAt: to > 0 && now > to - (to - from) / 6 ? to : undefined,
  };
}

export function trustOf(holdings: Holdings, sources: Trust["sources"]): Trust {
  const { cluster, secrets } = holdings;
  const keyring = keyringOf(cluster.cluster.name, secrets);
  const base = keyring ?? rebuild(secrets, cluster.now);
  const advanced = (name: RealmName): Realm => {
    const [realm, wanted] = [base[name], sources[name].authority];
    const isAtRest = realm.trusted.length === 1 && realm.signer?.certificate === wanted?.certificate;
    return isAtRest ? realm : advance(realm, { ...situationOf(holdings, name, realm), wanted });
  };
  const [client, peer] = [advanced("client"), advanced("peer")];
  const isSame = client === keyring?.client && peer === keyring.peer;
  const next = isSame ? undefined : { ...base, client, peer };
  return { sources, keyring, next, certificates: summaryOf(cluster, keyring, sources) };
}
