import { PORTS } from "../api/names.js";
import type { Template } from "../api/spec.js";
import { clientURL, hasTLS, peerURL, schemeOf } from "../model/address.js";
import type { Cluster } from "../model/facts.js";
import { minorOf } from "../model/version.js";

export const VOLUME_PATH = "/var/lib/etcd";
export const TLS_PATH = "/etc/etcd/tls";

export function tlsFlags(version: string, folder = TLS_PATH): Record<string, string> {
  // A peer checks the caller's source address against its certificate, which fails behind a Service.
  // The peers' own CA keeps others out instead.
  const skipSAN = `${minorOf(version) < 6 ? "experimental-" : ""}peer-skip-client-san-verification`;
  return {
    "client-cert-auth": "true",
    "trusted-ca-file": `${folder}/ca.crt`,
    "cert-file": `${folder}/tls.crt`,
    "key-file": `${folder}/tls.key`,
    "peer-client-cert-auth": "true",
    "peer-trusted-ca-file": `${folder}/peer-ca.crt`,
    "peer-cert-file": `${folder}/peer.crt`,
    "peer-key-file": `${folder}/peer.key`,
    [skipSAN]: "true",
  };
}

export function argumentsOf(cluster: Cluster, member: string, { version, options }: Template): string[] {
  const scheme = schemeOf(cluster);
  const flags = {
    ...options,
    name: member,
    // One level down, because the root of a volume may hold lost+found.
    "data-dir": `${VOLUME_PATH}/data`,
    "listen-client-urls": `${scheme}://0.0.0.0:${PORTS.client}`,
    "listen-peer-urls": `${scheme}://0.0.0.0:${PORTS.peer}`,
    "listen-metrics-urls": `http://0.0.0.0:${PORTS.metrics}`,
    "advertise-client-urls": clientURL(cluster, member),
    "initial-advertise-peer-urls": peerURL(cluster, member),
    ...(hasTLS(cluster) ? tlsFlags(version) : {}),
  };
  // The kubelet expands $(NAME) in arguments, and reads $$ as one $.
  return Object.entries(flags).map(([flag, value]) => `--${flag}=${value.replaceAll("$", () => "$$")}`);
}
