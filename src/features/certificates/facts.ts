/** What the observation of a cluster knows about its CAs and Secrets. It holds no key. */

/** Clients and peers have CAs of their own, so that no client can pose as a peer. */
export const CA_KINDS = ["client", "peer"] as const;

export type CAKind = (typeof CA_KINDS)[number];

/** Certificates are in PEM. */
export interface TrustedCAs {
  signer?: string;
  /** The oldest comes first. */
  trusted: string[];
  /** When this stage began. */
  since: number;
}

export interface Situation {
  now: number;
  overlapMs: number;
  /** The CA that should sign. Without one, all stays as it is. */
  wanted?: string;
  /** For each running member and each Secret, the IDs of the CAs that it trusts. */
  holders: string[][];
  /** The certificates in use. Undefined stands for one that a member needs and that is gone. */
  leaves: (string | undefined)[];
}

/** Certificates are in PEM. */
export interface Serving {
  /** With those above it, up to its root. Without it, members show the certificates that quorate has issued. */
  certificate?: string;
  /** The roots that clients are given. */
  roots: string[];
  /** When the last of them was added. */
  since: number;
}

export interface ServingFacts {
  serving?: Serving;
  /** The certificate in the Secret, if it can be used. */
  wanted?: string;
  /** Why it cannot. */
  problem?: { reason: "ServerCertificateInvalid" | "HostNameMissing"; message: string };
  /** The names that it should have and does not. */
  missingHosts: string[];
  /** Whether every client's Secret has all the roots. */
  areRootsKnown: boolean;
  /** What the members show now. They are asked only while a root may be spare. */
  shown: string[];
}

/** How one kind of CA stands. `bundles` and `leaves` are read only while it is not at rest. */
export interface CAFacts extends Pick<Situation, "wanted" | "leaves"> {
  cas: TrustedCAs;
  /** For each Secret, the IDs of the CAs in it. */
  bundles: string[][];
}

export interface KeyringFacts extends Record<CAKind, CAFacts> {
  /** False if the keyring must be written in any case. */
  isStored: boolean;
  /** Undefined unless a revision has `tls.serverSecretName`. */
  server?: ServingFacts;
  /** The names of the Secrets in which a new CA is due. */
  dueCAs: string[];
  /** The version of each member's Secret. */
  secretVersions: Record<string, string>;
}

export interface CopiedSecret {
  name: string;
  /** The namespace that it was written in. */
  origin: string;
  isDeleting: boolean;
}
