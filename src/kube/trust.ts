import { X509Certificate } from "node:crypto";
import { isIPv6 } from "node:net";
import { checkServerIdentity, type ConnectionOptions } from "node:tls";

/** The TLS options with which Node.js accepts the same certificates of an API server as kubectl. */
export const TRUST = {
  // Go trusts every CA that it is given. OpenSSL by itself also wants the root above an intermediate.
  allowPartialTrustChain: true,
  // Some releases of Node.js 22, such as 22.23.1, take an IPv6 address for a DNS name, which no certificate matches.
  checkServerIdentity(host, certificate) {
    if (!isIPv6(host)) return checkServerIdentity(host, certificate);
    if (new X509Certificate(certificate.raw).checkIP(host)) return undefined;
    return new Error(`the certificate is not for ${host}, but for ${certificate.subjectaltname ?? "no address"}`);
  },
} satisfies ConnectionOptions;
