import { once } from "node:events";
import { request } from "node:https";
import { text } from "node:stream/consumers";
import type { TLSSocket } from "node:tls";
import type { Endpoint } from "../../../src/etcd/endpoint.js";

/** One request on a connection of its own, with the certificate that the member showed for it. */
export async function https({ ip, name, credentials }: Endpoint, path = "/version", more: any = {}) {
  const { body, ...options } = more;
  const tls = { ca: credentials?.ca, cert: credentials?.certificate, key: credentials?.key, servername: name };
  const settings = {
    host: ip,
    port: 2379,
    path,
    method: body ? "POST" : "GET",
    agent: false,
    signal: AbortSignal.timeout(20_000),
    ...tls,
    ...options,
  };
  const [reply] = await once(request(settings).end(body && JSON.stringify(body)), "response");
  const shown = (reply.socket as TLSSocket).getPeerX509Certificate();
  return { shown, code: reply.statusCode, text: await text(reply) };
}

/** Logs in at etcd's HTTP gateway, and gives a way to write through it. */
export async function gateway(endpoint: Endpoint, name: string, password: string) {
  const login = await https(endpoint, "/v3/auth/authenticate", { body: { name, password } });
  if (login.code !== 200) throw new Error(login.text);
  const headers = { Authorization: JSON.parse(login.text).token };
  return async (key: string, via = endpoint) =>
    (await https(via, "/v3/kv/put", { headers, body: { key: btoa(key), value: btoa("x") } })).text;
}

/** Makes the kubelet refresh a member's Secret volume now. */
export const refreshFiles = (cluster, member: string) =>
  cluster.kubectl(["annotate", "--overwrite", "pod", member, `touched=${Date.now()}`]);
