import { isIP, isIPv6 } from "node:net";
import { checkServerIdentity, createSecureContext, type PeerCertificate, type SecureContext } from "node:tls";
import { oncePerObject } from "../api/once.js";

export interface Credentials {
  ca: string;
  certificate?: string;
  key?: string;
}

/** How to reach a member. The client connects to `ip`, and verifies the certificate against `name`. */
export interface Endpoint {
  ip: string;
  name: string;
  ports: { client: number; peer: number; metrics: number };
  credentials?: Credentials;
  /** The name to verify on the client port, if that port may serve a certificate that the user provided. */
  serverName?: string;
  /** The key that signs the member's tokens, for a member that accepts no client certificates. */
  tokenKey?: string;
  /** While that key is being rotated, the one that the member has until it restarts. */
  oldTokenKey?: string;
  /** Used if the member refuses a call without a login. The default user is root. */
  username?: string;
  password?: string;
  /** Set for a member of another site. The link to it may be slow or cut for days. */
  isRemote?: boolean;
  /** The largest reply to accept. Values can exceed gRPC's default of 4 MiB. */
  replyMiB?: number;
}

export const hostAndPort = ({ ip }: Endpoint, port: number): string => `${isIPv6(ip) ? `[${ip}]` : ip}:${port}`;

/** Go's curves, without the post-quantum ones. With OpenSSL's default list, a handshake takes twice the CPU. */
const CURVES = "X25519:P-256:P-384:P-521";

/** Cached, because parsing the keys costs more than a handshake. */
const cachedSecureContext = oncePerObject(({ ca, certificate, key }: Credentials) =>
  createSecureContext({ ca, cert: certificate, key, ecdhCurve: CURVES }),
);

/** A handshake must not name an IP address, and gRPC always sends a name. So a reserved one takes an address's place. */
export const nameInHandshake = (name: string): string => (isIP(name) ? "member.invalid" : name);

export interface TLSOptions {
  secureContext: SecureContext;
  servername: string;
  checkServerIdentity: (host: string, certificate: PeerCertificate) => Error | undefined;
}

/** Verifies the server's certificate against `name`, which is a host name or an IP address. */
export const tlsOptions = (credentials: Credentials, name: string): TLSOptions => ({
  secureContext: cachedSecureContext(credentials),
  servername: nameInHandshake(name),
  checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
});
