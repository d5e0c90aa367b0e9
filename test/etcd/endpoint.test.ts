import { createSecureServer } from "node:http2";
import { isIP } from "node:net";
import type { TLSSocket } from "node:tls";
import { describe, expect, test } from "@jest/globals";
import { Channel } from "../../src/etcd/channel.js";
import type { Endpoint } from "../../src/etcd/endpoint.js";
import { readQuota } from "../../src/etcd/http.js";
import { WatchConnection } from "../../src/etcd/watch-connection.js";
import { ecKey, opensslAuthority } from "../authorities.js";
import { endings, listen } from "../loopback.js";

const issue = () =>
  opensslAuthority("member", { key: ecKey("P-256"), extensions: ["subjectAltName=DNS:member.test,IP:192.0.2.1"] });

/** A member that demands a client certificate. Its own has neither the address that it listens on, nor a stand-in. */
async function memberKnownAs(name: string) {
  const { "ca.crt": ca, "tls.crt": certificate, "tls.key": key } = await issue();
  const tls = { ca, cert: certificate, key, requestCert: true, allowHTTP1: true };
  const server = createSecureServer(tls, (request, response) => {
    if (request.httpVersionMajor === 2) response.addTrailers({ "grpc-status": "0" });
    response.end(Buffer.alloc(5));
  });
  const namesHeard: unknown[] = [];
  server.on("secureConnection", (socket: TLSSocket) => namesHeard.push(socket.servername));
  const port = await listen(server);
  const ports = { client: port, peer: port, metrics: port };
  return { endpoint: { ip: "127.0.0.1", name, ports, credentials: { ca, certificate, key } }, namesHeard };
}

function call(endpoint: Endpoint) {
  const channel = new Channel(endpoint);
  endings.push(() => channel.close());
  return channel.call("Maintenance/Status", {}, 60_000);
}

function watch(endpoint: Endpoint) {
  const connection = new WatchConnection(endpoint);
  endings.push(() => connection.close());
  return connection.call("KV/Range", Buffer.of(), AbortSignal.timeout(60_000)).next();
}

describe.each([
  ["a call", call],
  ["a watch", watch],
  ["a read over HTTP", readQuota],
])("%s", (_, reach) => {
  test("names its host in the handshake", async () => {
    const { endpoint, namesHeard } = await memberKnownAs("member.test");
    await reach(endpoint);
    expect(namesHeard).toEqual(["member.test"]);
  });

  // Node.js 25 and later throw otherwise.
  test("verifies an IP address without naming it in the handshake", async () => {
    const { endpoint, namesHeard } = await memberKnownAs("192.0.2.1");
    await reach(endpoint);
    expect(namesHeard.map((name) => isIP(String(name)))).toEqual([0]);
  });

  test.each(["other.test", "192.0.2.2"])("refuses a certificate that lacks %s", async (name) => {
    const { endpoint } = await memberKnownAs(name);
    await expect(reach(endpoint)).rejects.toThrow(/altnames/);
  });

  test("refuses a certificate of another CA", async () => {
    const { endpoint } = await memberKnownAs("192.0.2.1");
    const credentials = { ...endpoint.credentials, ca: (await issue())["ca.crt"] };
    await expect(reach({ ...endpoint, credentials })).rejects.toThrow(/certificate/);
  });
});
