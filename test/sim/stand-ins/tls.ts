/** Stands in for `node:tls`, with which the operator asks a member what certificate it shows. */
import { shownCertificate } from "../certificates.js";
import { connect as connectTo, HANGS } from "../etcd/addresses.js";
import { current } from "./current.js";

export const rootCertificates: string[] = [];
export const createSecureContext = (): object => ({});
export const checkServerIdentity = (): undefined => undefined;

export function connect({ host, port, timeout }: { host: string; port: number; timeout: number }): object {
  const { network } = current;
  const listeners = new Map<string, () => void>();
  let certificate: string | undefined;
  const shakeHands = (): unknown => {
    const server = connectTo(network.world, host, port);
    return server === HANGS ? HANGS : (certificate = shownCertificate(server.world, server.name, server.port));
  };
  network.read(shakeHands, timeout).then(
    () => listeners.get("secureConnect")?.(),
    () => listeners.get("error")?.(),
  );
  const socket = {
    on: (event: string, listener: () => void): object => (listeners.set(event, listener), socket),
    getPeerX509Certificate: () => certificate,
    destroy: () => undefined,
  };
  return socket;
}
