import { connect } from "node:tls";
import { nameInHandshake, type Endpoint } from "./endpoint.js";

const HANDSHAKE_MS = 2000;

/**
 * Returns the certificate that a member serves on a port, if it responds. No data is sent, so the certificate is not
 * verified.
 */
export function servedCertificate(
  { ip, name }: Pick<Endpoint, "ip" | "name">,
  port: number,
): Promise<string | undefined> {
  return new Promise((resolve) => {
    const servername = nameInHandshake(name);
    const socket = connect({ host: ip, port, servername, rejectUnauthorized: false, timeout: HANDSHAKE_MS });
    const end = (): void => {
      resolve(socket.getPeerX509Certificate()?.toString());
      socket.destroy();
    };
    socket.on("secureConnect", end).on("timeout", end).on("error", end);
  });
}
