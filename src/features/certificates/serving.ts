/**
 * Decides which certificate from `tls.serverSecretName` the members present. A renewal is used at once. A certificate
 * with a new root is used only after clients have had time to trust that root. The old root is dropped once no member
 * presents a certificate from it.
 */
import type { Serving, ServingFacts } from "./facts.js";
import { splitPEMBundle, certificateID, parseCertificate } from "./reading.js";

const rootCertificate = (chain: string | undefined): string | undefined => splitPEMBundle(chain).at(-1);

export const unusedRoots = ({ roots, certificate }: Serving, wanted?: string): string[] =>
  roots.filter((root) => root !== rootCertificate(certificate) && root !== rootCertificate(wanted));

/** The state as it should be now. Returns the same object if nothing changes. */
export function advanceServing(facts: ServingFacts, now: number, overlapMs: number): Serving {
  const { serving = { roots: [], since: now }, wanted, areRootsKnown, shown } = facts;
  const root = rootCertificate(wanted);
  if (root && !serving.roots.includes(root)) return { ...serving, roots: [...serving.roots, root], since: now };
  if (wanted && wanted !== serving.certificate) {
    const isTrusted =
      root === rootCertificate(serving.certificate) || (areRootsKnown && now - serving.since >= overlapMs);
    return isTrusted ? { ...serving, certificate: wanted } : serving;
  }
  const spare = unusedRoots(serving, wanted);
  const isPresentedByAll =
    shown.length > 0 && shown.every((pem) => certificateID(pem) === certificateID(serving.certificate));
  return spare.length > 0 && isPresentedByAll
    ? { ...serving, roots: serving.roots.filter((each) => !spare.includes(each)) }
    : serving;
}

/** An expired certificate would lock out the operator too, so members then present their own again. */
export const isValid = (chain: string | undefined, now: number): boolean =>
  chain !== undefined && splitPEMBundle(chain).every((pem) => parseCertificate(pem).to > now);
