/** The CAs, the keyring and the members' Secrets. The certificates are real, and each member shows one leaf per CA. */
import { oncePerObject } from "../../src/api/once.js";
import { createAuthority, issueLeaf } from "../../src/certificates/issue.js";
import type { CAFacts } from "../../src/certificates/plan.js";
import { idOf } from "../../src/certificates/reading.js";
import { CA_KINDS, isAtRest, summaryOf, type CAKind, type TrustedCAs } from "../../src/certificates/rotation.js";
import { membersWithServices } from "../../src/cluster/objects/owned.js";
import type { Observation } from "../../src/cluster/observation.js";
import { canSign } from "../../src/cluster/security.js";
import type { Stored, World } from "./world.js";

export interface MemberSecret {
  version: string;
  /** The keyring that it was written from. */
  keyring: Record<CAKind, TrustedCAs>;
}

const VALIDITY = { from: 0, to: Date.parse("2040-01-01") };
const authorities = await Promise.all(["a", "b", "c"].map((name) => createAuthority(name, VALIDITY)));
const leaves = await Promise.all(authorities.map((ca) => issueLeaf(ca, "member", [], VALIDITY)));
const CAS = authorities.map(({ certificate }) => certificate);
const leafOf = (ca?: string): string | undefined => leaves[CAS.indexOf(ca ?? "")]?.certificate;

const summarise = oncePerObject((keyring: MemberSecret["keyring"]) => summaryOf(keyring, 0));
export const trustsIn = (secret: MemberSecret | undefined): string[] =>
  secret ? summarise(secret.keyring).trusted : [];

export function observeCertificates(observed: Observation, { keyring, cas, secrets }: Stored): Partial<Observation> {
  const names = membersWithServices(observed);
  const own = names.flatMap((name) => (secrets[name] ? [{ name, ...secrets[name] }] : []));
  const factsOf = (kind: CAKind): CAFacts => ({
    cas: keyring?.[kind] ?? { trusted: [], since: observed.now },
    wanted: CAS[(cas[kind] ?? -1) % CAS.length],
    bundles: own.map((secret) => secret.keyring[kind].trusted.map(idOf)),
    leaves: own.map((secret) => leafOf(secret.keyring[kind].signer)),
  });
  const certificates = keyring ? summarise(keyring) : summaryOf(undefined, 0);
  const stale = canSign(certificates) ? names.filter((name) => secrets[name]?.keyring !== keyring) : [];
  return {
    certificates: {
      inSecrets: Object.fromEntries(own.map((secret) => [secret.name, trustsIn(secret)])),
      ...certificates,
    },
    staleSecrets: stale.map((member) => ({ name: member, member })),
    keyring: {
      isStored: keyring !== undefined,
      client: factsOf("client"),
      peer: factsOf("peer"),
      dueCAs: CA_KINDS.filter((kind) => cas[kind] === undefined),
      secretVersions: Object.fromEntries(own.map(({ name, version }) => [name, version])),
    },
  };
}

/** A process reads its CAs when it starts, and its own certificates from its Secret at every handshake. */
export function checkTrust(world: World): void {
  const running = [...world.processes].filter(
    ([name, { memberID }]) =>
      world.isUp(memberID) && world.pod(name)?.deleteBy === undefined && !world.claim(name)?.retired,
  );
  const signers = running
    .flatMap(([name]) => world.stored.secrets[name]?.keyring ?? [])
    .flatMap((keyring) => summarise(keyring).signers);
  const isTrusted = running.every(([, { trusts }]) => signers.every((id) => trusts.includes(id)));
  world.require(isTrusted, "3: a member shows a certificate that another does not trust");
}

/** Whether every rotation has ended. */
export function isTrustAtRest({ stored: { keyring, cas }, processes }: World): boolean {
  if (!keyring || !CA_KINDS.every((kind) => isAtRest(keyring[kind], CAS[(cas[kind] ?? -1) % CAS.length]))) return false;
  return [...processes.values()].every(({ trusts }) => trusts.join() === summarise(keyring).trusted.join());
}
