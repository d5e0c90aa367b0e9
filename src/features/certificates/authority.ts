/** Validates a CA before it signs anything, and a server certificate before members present it. */
import { createPrivateKey, X509Certificate } from "node:crypto";
import type { KeyPair } from "./issue.js";
import { signingAlgorithmForKey } from "./keys.js";
import { splitPEMBundle, certificateID, isSignedBy, parseCertificate } from "./reading.js";

/** The certificate is followed by its chain, up to the root. */
export type Checked = { pair: KeyPair; problem?: undefined } | { pair?: undefined; problem: string };
type Content = Record<string, string | undefined>;

/** The OID 2.5.29.30 in DER. */
const NAME_CONSTRAINTS = Buffer.from("0603551d1e", "hex");
const SERVER = "1.3.6.1.5.5.7.3.1";
const SERVER_AND_CLIENT = [SERVER, "1.3.6.1.5.5.7.3.2"];
const MAX_CHAIN = 8;

/** The certificate and its chain, or undefined if the chain does not reach a root. */
function chainToRoot(first: string, others: string[]): string[] | undefined {
  const chain = [first];
  for (let last = first; !isSignedBy(last, last); chain.push(last)) {
    const parent = others.find((other) => isSignedBy(last, other));
    if (!parent || chain.length > MAX_CHAIN) return undefined;
    last = parent;
  }
  return chain;
}

function keyProblem(certificate: X509Certificate, key: string): string | undefined {
  try {
    if (!certificate.checkPrivateKey(createPrivateKey(key))) return "its tls.key does not match its tls.crt";
    return signingAlgorithmForKey(key) ? undefined : "its key must be RSA, Ed25519, or ECDSA on P-256, P-384 or P-521";
  } catch {
    return "its tls.key is not a private key in PEM, or has a passphrase";
  }
}

function authorityProblem(pem: string): string | undefined {
  // Node.js calls the extended key usage `keyUsage`.
  const { ca, keyUsage: usages, raw } = new X509Certificate(pem);
  if (!ca) return "its tls.crt is not a CA: it needs CA:TRUE and the usage keyCertSign";
  if (usages && !SERVER_AND_CLIENT.every((usage) => usages.includes(usage)))
    return "its extended key usage must allow both server auth and client auth";
  return raw.includes(NAME_CONSTRAINTS)
    ? "it has name constraints, and members need short names and localhost"
    : undefined;
}

function serverProblem(pem: string): string | undefined {
  const { keyUsage: usages } = new X509Certificate(pem);
  return usages && !usages.includes(SERVER) ? "its extended key usage must allow server auth" : undefined;
}

/** Validates a Secret in cert-manager's format. `timeProblem` checks the dates. */
function check(content: Content, purposeProblem: (pem: string) => string | undefined): Checked {
  const { "tls.crt": bundle, "tls.key": key, "ca.crt": root } = content;
  if (!bundle || !key) return { problem: `it has no ${bundle ? "tls.key" : "tls.crt"}` };
  const [first, ...rest] = splitPEMBundle(bundle);
  if (!first || !certificateID(first)) return { problem: "its tls.crt is not a certificate in PEM" };
  const problem = purposeProblem(first) ?? keyProblem(new X509Certificate(first), key);
  if (problem) return { problem };
  const chain = chainToRoot(first, [...rest, ...splitPEMBundle(root)]);
  return chain
    ? { pair: { certificate: chain.join(""), key } }
    : { problem: "neither tls.crt nor ca.crt holds the certificates up to its root" };
}

export const checkAuthority = (content: Content): Checked => check(content, authorityProblem);
export const checkServerCertificate = (content: Content): Checked => check(content, serverProblem);

export function timeProblem({ certificate }: KeyPair, now: number): string | undefined {
  const readings = splitPEMBundle(certificate).map(parseCertificate);
  const expired = readings.find(({ to }) => to <= now);
  const early = readings.find(({ from }) => from > now);
  if (expired) return `it expired at ${new Date(expired.to).toISOString()}`;
  return early && `it is not valid before ${new Date(early.from).toISOString()}`;
}
