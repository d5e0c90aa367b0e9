/**
 * Which certificate of `tls.serverSecretName` clients are shown. A renewal is shown at once. One from another root is
 * shown only after clients have had time to trust that root, and the old root is dropped once no member shows its own.
 */
import type { Serving, ServingFacts } from "./facts.js";
import { certificatesIn, idOf, readingOf } from "./reading.js";

const rootOf = (chain: string | undefined): string | undefined => certificatesIn(chain).at(-1);

export const spareRootsOf = ({ roots, certificate }: Serving, wanted?: string): string[] =>
  roots.filter((root) => root !== rootOf(certificate) && root !== rootOf(wanted));

/** How it should stand now. It gives the same object if nothing is due. */
export function advanceServing(facts: ServingFacts, now: number, overlapMs: number): Serving {
  const { serving = { roots: [], since: now }, wanted, areRootsKnown, shown } = facts;
  const root = rootOf(wanted);
  if (root && !serving.roots.includes(root)) return { ...serving, roots: [...serving.roots, root], since: now };
  if (wanted && wanted !== serving.certificate) {
    const isTrusted = root === rootOf(serving.certificate) || (areRootsKnown && now - serving.since >= overlapMs);
    return isTrusted ? { ...serving, certificate: wanted } : serving;
  }
  const spare = spareRootsOf(serving, wanted);
  const isShownByAll = shown.length > 0 && shown.every((pem) => idOf(pem) === idOf(serving.certificate));
  return spare.length > 0 && isShownByAll
    ? { ...serving, roots: serving.roots.filter((each) => !spare.includes(each)) }
    : serving;
}

/** One that has expired would lock the operator out too, so the members then show their own again. */
export const isValid = (chain: string | undefined, now: number): boolean =>
  chain !== undefined && certificatesIn(chain).every((pem) => readingOf(pem).to > now);
