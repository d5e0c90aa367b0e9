/**
 * The request `rotate-credentials`. The CAs that were trusted when it was accepted are rotated out as usual. The write
 * that drops the last of them also replaces the token key and root's password, so one round of restarts loads all three.
 */
import { ANNOTATIONS } from "../../api/names.js";
import { Status } from "../../api/status.js";
import type { Pod } from "../../cluster/facts.js";
import { allows, describeMode } from "../../cluster/mode.js";
import type { Observation } from "../../cluster/observation.js";
import { areUsersApplied } from "../../cluster/users.js";
import type { Member } from "../../member/facts/member.js";
import { isOut } from "../../member/facts/roles.js";
import { hasOutdatedTrust } from "../../member/facts/trust.js";
import type { Reply } from "../../plan/feature.js";
import type { StateChange } from "../../plan/intent.js";
import type { StepOf } from "../../plan/step.js";
import { CA_KINDS, type CAKind, type KeyringFacts, type TrustedCAs } from "./facts.js";
import { tagged } from "./rotation.js";

const list = new Intl.ListFormat("en-GB");

function findOtherSite({ sites, members }: Observation): string | undefined {
  const [withMembers] = members.flatMap(({ owner }) => (owner.kind === "Site" ? owner.site : []));
  return withMembers ?? sites?.others[0]?.name;
}

function describeEffect({ spec, certificates }: Observation, keyring: KeyringFacts): string {
  const { enabled, rootPasswordSecretName } = spec.auth;
  const kinds = certificates ? CA_KINDS : [];
  const replaced = [
    ...kinds.filter((kind) => keyring[kind].isGenerated).map((kind) => `the ${kind} CA`),
    "the token key",
    ...(enabled && !rootPasswordSecretName ? ["root's password"] : []),
  ];
  const kept = [
    ...kinds.filter((kind) => !keyring[kind].isGenerated).map((kind) => `the ${kind} CA`),
    ...(enabled && rootPasswordSecretName ? ["root's password"] : []),
  ];
  const rest = kept.length > 0 ? `. Your own Secrets have ${list.format(kept)}, which only you can replace` : "";
  return `replacing ${list.format(replaced)}${rest}`;
}

/** Another site needs the present credentials: to stay in the cluster, or to learn that it has been superseded. */
function whyOtherSiteObjects(observed: Observation): { cause: string; until: string } | undefined {
  const other = findOtherSite(observed);
  if (other)
    return {
      cause: `the site ${other} is part of the cluster, and would be locked out`,
      until: "it has left, or has been forgotten",
    };
  const [former] = observed.storedState.supersedes ?? [];
  return (
    former && {
      cause: `the site ${former.site} could no longer learn that it is superseded, and would take clients if it came back`,
      until: "it has been forgotten, or has joined again and left",
    }
  );
}

/** A request that comes during an earlier one waits, since the earlier one's keys may be what has leaked. */
export function rotateCredentials(observed: Observation, request: string): Reply | undefined {
  const { keyring, certificates, storedState, sites, clusterID } = observed;
  const objection = whyOtherSiteObjects(observed);
  if (objection) return { ignored: `${objection.cause}. Ask again once ${objection.until}` };
  if (!allows(observed, "rotatingCredentials")) return { ignored: describeMode(observed) };
  if (!clusterID) return { ignored: "the cluster has not started yet" };
  if (observed.keyring === undefined && !observed.spec.auth.enabled && observed.spec.tls.mode === "Disabled")
    return { ignored: "the cluster has neither TLS nor authentication, so it has no credentials" };
  if (!keyring?.isStored || keyring.isImported || storedState.rotation || sites?.isLive === false) return undefined;
  const retiring = CA_KINDS.flatMap((kind) => {
    const { isGenerated, cas, wanted } = keyring[kind];
    return certificates && isGenerated ? tagged(kind, [...new Set([...cas.trusted, wanted])]) : [];
  });
  return { effect: describeEffect(observed, keyring), change: { rotation: { request, retiring } } };
}

/** Members that run without signed tokens never read the key. */
export function hasOldTokenKey({ keyring }: Observation, { revision }: Member, pod: Pod): boolean {
  const wanted = keyring?.rotation?.tokenKeyID;
  return Boolean(wanted && revision?.template.tokens && pod.annotations[ANNOTATIONS.tokenKey] !== wanted);
}

/** A Pod that is being deleted counts, since its etcd may still run. */
function membersWithOldKeys(observed: Observation): Member[] {
  const { certificates, members } = observed;
  return members.filter((member) => {
    const pod = isOut(observed, member) ? undefined : member.pod;
    return pod && (hasOldTokenKey(observed, member, pod) || (certificates && hasOutdatedTrust(pod, certificates)));
  });
}

function areNewKeysInUse(observed: Observation): boolean {
  const { spec, staleSecrets, hasQuorum } = observed;
  const isLoaded = hasQuorum && staleSecrets.length === 0 && membersWithOldKeys(observed).length === 0;
  return isLoaded && (!spec.auth.enabled || areUsersApplied(observed));
}

/** `next` has the CAs that the keyring is about to have. */
export function keyRotationStep(
  observed: Observation,
  { rotation, client, peer }: KeyringFacts,
  next: Record<CAKind, TrustedCAs>,
): StepOf<"WriteKeyring">["rotation"] {
  const { request, retiring = [] } = observed.storedState.rotation ?? {};
  if (request === undefined || request === rotation?.request)
    return rotation?.isUnfinished && areNewKeysInUse(observed) ? "Finish" : undefined;
  const isRetired = (kind: CAKind): boolean =>
    !{ client, peer }[kind].isGenerated || !tagged(kind, next[kind].trusted).some((id) => retiring.includes(id));
  return CA_KINDS.every(isRetired) && !whyOtherSiteObjects(observed) ? { begin: request } : undefined;
}

export function noteRotated({ storedState, keyring }: Observation): StateChange | undefined {
  const { request } = storedState.rotation ?? {};
  if (request === undefined || keyring?.rotation?.request !== request || keyring.rotation.isUnfinished)
    return undefined;
  const message = "The credentials are rotated, and no member accepts the ones that were replaced.";
  return { change: { rotation: undefined, rotated: request }, events: [{ reason: "CredentialsRotated", message }] };
}

/** What the request waits for once no CA is being rotated, as sentences for the status. */
export function describeKeyRotation(observed: Observation): string | undefined {
  const { storedState, keyring } = observed;
  if (!storedState.rotation) return undefined;
  if (keyring?.rotation?.request !== storedState.rotation.request) {
    const objection = whyOtherSiteObjects(observed);
    return objection
      ? `The token key and root's password are not replaced yet: ${objection.cause}. They are once ${objection.until}.`
      : "The credentials are about to be replaced.";
  }
  const behind = membersWithOldKeys(observed).map(({ name }) => name);
  return behind.length > 0
    ? `These members accept the old credentials until they restart: ${behind.join(", ")}.`
    : "The new credentials are being written to the Secrets and to etcd.";
}

export const rotationStatus = ({ storedState: { rotation, rotated } }: Observation): Status["rotation"] =>
  (rotation ?? rotated) === undefined
    ? undefined
    : { running: rotation?.request.slice(0, 100), last: rotated?.slice(0, 100) };
