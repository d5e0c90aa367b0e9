import { X509Certificate } from "node:crypto";
import { isIPv6 } from "node:net";
import { checkServerIdentity, type ConnectionOptions } from "node:tls";

/** TLS options that make Node.js accept the same API server certificates as kubectl. */
export const TRUST = {
  // Go trusts every CA that it is given. By default, OpenSSL also requires the root above an intermediate CA.
  allowPartialTrustChain: true,
  // Some releases of Node.js 22, such as 22.23.1, treat an IPv6 address as a DNS name, which no certificate matches.
  checkServerIdentity(host, certificate) {
    if (!isIPv6(host)) return checkServerIdentity(host, certificate);
    if (new X509Certificate(certificate.raw).checkIP(host)) return undefined;
    return new Error(`the certificate is not for ${host}, but for ${certificate.subjectaltname ?? "no address"}`);
  },
} satisfies ConnectionOptions;
