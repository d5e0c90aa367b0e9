import { isIPv6 } from "node:net";
import { createSecureContext } from "node:tls";
import { oncePerObject } from "../api/once.js";

export interface Credentials {
  ca: string;
  certificate?: string;
  key?: string;
}

/** A member is dialled by its address, and must show a certificate for its name. */
export interface Endpoint {
  ip: string;
  name: string;
  ports: { client: number; peer: number; metrics: number };
  credentials?: Credentials;
  /** The name to verify on the client port, where that may have a certificate of the user's own. */
  serverName?: string;
  /** For a member that takes no client certificates: the key with which it signs tokens. */
  tokenKey?: string;
  /** For when the member refuses a call without a login. The user is root unless another is named. */
  username?: string;
  password?: string;
  /** For a client that reads values, which can be larger than the 4 MiB that gRPC allows a reply. */
  replyMiB?: number;
}

export const authorityOf = ({ ip }: Endpoint, port: number): string => `${isIPv6(ip) ? `[${ip}]` : ip}:${port}`;

/** Go's classical curves. With OpenSSL's default list, a handshake takes twice the CPU. */
const CURVES = "X25519:P-256:P-384:P-521";

/** Parsing the keys costs more than a handshake. */
export const secureContextOf = oncePerObject(({ ca, certificate, key }: Credentials) =>
  createSecureContext({ ca, cert: certificate, key, ecdhCurve: CURVES }),
);
