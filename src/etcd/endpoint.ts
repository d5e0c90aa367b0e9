import { isIPv6 } from "node:net";

export interface Credentials {
  ca: string;
  certificate: string;
  key: string;
  /** For a member that takes no client certificates: the key with which it signs tokens. */
  tokenKey?: string;
}

/** A member is dialled by its Pod's address, and must show a certificate for its name. */
export interface Endpoint {
  ip: string;
  name: string;
  ports: { client: number; peer: number; metrics: number };
  credentials?: Credentials;
}

export const authorityOf = ({ ip }: Endpoint, port: number): string => `${isIPv6(ip) ? `[${ip}]` : ip}:${port}`;
