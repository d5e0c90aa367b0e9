/** How certificates and users stand, without any key or password. */
import { ANNOTATIONS } from "../../api/names.js";
import type { Pod } from "../../cluster/facts.js";

/** CAs go by `<kind>:<fingerprint>`. */
export interface Certificates {
  /** What a member that starts now trusts. */
  trusted: string[];
  /** The oldest of each kind. A Pod without a record of what it trusts is from before any rotation. */
  oldest: string[];
  /** One for each kind that has a CA that can sign. */
  signers: string[];
  /** What a member would trust if it started now with its Secret, by its name. */
  inSecrets?: Record<string, string[]>;
  stage?: "TrustBoth" | "Reissue";
  /** When the present stage has had its time. */
  stageEndsAt?: number;
  /** Why the wanted CA cannot be used. */
  problem?: string;
  /** The end of a provided CA, once that is near. */
  endsAt?: number;
}

export const canSign = (certificates: Certificates | undefined): boolean =>
  certificates === undefined || certificates.signers.length === 2;

export const trustsOthers = (pod: Pod, certificates: Certificates): boolean =>
  trustedBy(pod, certificates).toSorted().join() !== certificates.trusted.toSorted().join();

export function trustedBy({ annotations }: Pod, { oldest }: Pick<Certificates, "oldest">): string[] {
  return annotations[ANNOTATIONS.trusts]?.split(",") ?? oldest;
}

/** The CAs that sign, and that the process in this Pod does not trust. */
export const missingSigners = (pod: Pod | undefined, certificates: Certificates | undefined): string[] =>
  pod && certificates ? certificates.signers.filter((id) => !trustedBy(pod, certificates).includes(id)) : [];
