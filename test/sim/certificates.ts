/** The CAs, the keyring and the members' Secrets. The certificates are real, and each member shows one leaf per CA. */
import { LABELS } from "../../src/api/names.js";
import { oncePerObject } from "../../src/api/once.js";
import type { Pod } from "../../src/cluster/facts.js";
import { membersWithServices } from "../../src/cluster/objects/owned.js";
import { isInUse } from "../../src/cluster/objects/secret.js";
import type { Observation } from "../../src/cluster/observation.js";
import { canSign } from "../../src/member/facts/trust.js";
import {
  CA_KINDS,
  type CAFacts,
  type CAKind,
  type Serving,
  type ServingFacts,
  type TrustedCAs,
} from "../../src/features/certificates/facts.js";
import { createAuthority, issueLeaf } from "../../src/features/certificates/issue.js";
import { certificatesIn, idOf } from "../../src/features/certificates/reading.js";
import { isAtRest, summaryOf } from "../../src/features/certificates/rotation.js";
import { hasTLS } from "../../src/member/facts/address.js";
import type { Stored, World } from "./world.js";

export interface MemberSecret {
  version: string;
  /** The keyring that it was written from. */
  keyring: Record<CAKind, TrustedCAs> & { server?: Serving };
}

const VALIDITY = { from: 0, to: Date.parse("2040-01-01") };
const authorities = await Promise.all(["a", "b", "c"].map((name) => createAuthority(name, VALIDITY)));
const leaves = await Promise.all(authorities.map((ca) => issueLeaf(ca, "member", [], VALIDITY)));
const CAS = authorities.map(({ certificate }) => certificate);
const leafOf = (ca?: string): string | undefined => leaves[CAS.indexOf(ca ?? "")]?.certificate;

const summarise = oncePerObject((keyring: MemberSecret["keyring"]) => summaryOf(keyring, 0));
export const trustsIn = (secret: MemberSecret | undefined): string[] =>
  secret ? summarise(secret.keyring).trusted : [];

/** Two certificates from each root, each with its chain. */
const SERVED = await Promise.all(
  [...authorities, ...authorities].map(
    async (ca) => (await issueLeaf(ca, "served", [], VALIDITY)).certificate + ca.certificate,
  ),
);

/** The Secret of this name stands for those of all clients. */
const CLIENT = "client";
const wantedIn = ({ serverCertificate = 0, cluster }: Stored): string | undefined =>
  cluster.spec.tls.serverSecretName && SERVED[serverCertificate % SERVED.length];

function servingFactsOf(observed: Observation, stored: Stored, members: string[]): ServingFacts | undefined {
  if (!isInUse(observed, "serverCertificate")) return undefined;
  const { keyring, secrets } = stored;
  return {
    serving: keyring?.server,
    wanted: wantedIn(stored),
    missingHosts: [],
    areRootsKnown: secrets[CLIENT]?.keyring.server?.roots === keyring?.server?.roots,
    shown: members.map((name) => secrets[name]?.keyring.server?.certificate ?? ""),
  };
}

export function checkServing(world: World): void {
  const { secrets, pods } = world.stored;
  const shown = pods
    .filter(
      ({ name, uid, labels }) =>
        labels[LABELS.serving] && world.processes.has(name) && world.runs.get(uid)?.template.serverCertificate,
    )
    .flatMap(({ name }) => certificatesIn(secrets[name]?.keyring.server?.certificate).slice(-1));
  const isTrusted = shown.every((root) => secrets[CLIENT]?.keyring.server?.roots.includes(root));
  world.require(isTrusted, "3: a member shows a certificate whose root its clients lack");
}

export function observeCertificates(observed: Observation, stored: Stored): Partial<Observation> {
  const { keyring, cas, secrets } = stored;
  if (!hasTLS(observed.cluster)) return {};
  const names = membersWithServices(observed);
  const own = names.flatMap((name) => (secrets[name] ? [{ name, ...secrets[name] }] : []));
  const factsOf = (kind: CAKind): CAFacts => ({
    cas: keyring?.[kind] ?? { trusted: [], since: observed.now },
    wanted: CAS[(cas[kind] ?? -1) % CAS.length],
    bundles: own.map((secret) => secret.keyring[kind].trusted.map(idOf)),
    leaves: own.map((secret) => leafOf(secret.keyring[kind].signer)),
  });
  const certificates = keyring ? summarise(keyring) : summaryOf(undefined, 0);
  const stale = canSign(certificates) ? [CLIENT, ...names].filter((name) => secrets[name]?.keyring !== keyring) : [];
  return {
    certificates: {
      inSecrets: Object.fromEntries(own.map((secret) => [secret.name, trustsIn(secret)])),
      ...certificates,
    },
    staleSecrets: stale.map((name) => ({ name, member: name === CLIENT ? undefined : name })),
    keyring: {
      isStored: keyring !== undefined,
      client: factsOf("client"),
      peer: factsOf("peer"),
      server: servingFactsOf(observed, stored, names),
      dueCAs: CA_KINDS.filter((kind) => cas[kind] === undefined),
      secretVersions: Object.fromEntries(own.map(({ name, version }) => [name, version])),
    },
  };
}

/** A process reads its CAs when it starts, and its own certificates from its Secret at every handshake. */
export function checkTrust(world: World): void {
  const running = [...world.processes].filter(
    ([name, { memberID }]) =>
      world.isUp(memberID) &&
      hasCertificates(world.pod(name)) &&
      world.pod(name)?.deleteBy === undefined &&
      !world.claim(name)?.retired,
  );
  const signers = running
    .flatMap(([name]) => world.stored.secrets[name]?.keyring ?? [])
    .flatMap((keyring) => summarise(keyring).signers);
  const isTrusted = running.every(([, { trusts }]) => signers.every((id) => trusts.includes(id)));
  world.require(isTrusted, "3: a member shows a certificate that another does not trust");
}

export const hasCertificates = (pod: Pod | undefined): boolean => pod?.schemes?.client.includes("https") === true;

/** Two members are connected if one can dial the other: by the scheme that it is listed with, and takes. */
export function checkSchemes(world: World): void {
  const voters = world.membership.voters.flatMap(({ id, peerURLs: [url = ""] }) => {
    const [name = ""] = [...world.processes].find(([, { memberID }]) => memberID === id) ?? [];
    const pod = world.pod(name);
    return name && pod?.deleteBy === undefined ? [{ pod, url }] : [];
  });
  type Voter = (typeof voters)[number];
  const canDial = (from: Voter, { pod, url }: Voter): boolean =>
    url.startsWith(`${pod?.schemes?.peer ?? "http"}:`) && (url.startsWith("http:") || hasCertificates(from.pod));
  const areConnected = voters.every((a) => voters.every((b) => a === b || canDial(a, b) || canDial(b, a)));
  world.require(areConnected, "3: two voters have no scheme by which one could dial the other");
}

/** Whether every rotation has ended. */
export function isTrustAtRest({ stored, processes }: World): boolean {
  const { keyring, cas } = stored;
  if (!hasTLS(stored.cluster)) return true;
  if (keyring?.server && (wantedIn(stored) ?? keyring.server.certificate) !== keyring.server.certificate) return false;
  if (!keyring || !CA_KINDS.every((kind) => isAtRest(keyring[kind], CAS[(cas[kind] ?? -1) % CAS.length]))) return false;
  return [...processes.values()].every(({ trusts }) => trusts.join() === summarise(keyring).trusted.join());
}
