/** Servers on loopback that a unit test makes. Each is closed when its test ends. */
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo, Server, Socket } from "node:net";
import { Readable, type Writable } from "node:stream";
import { afterEach } from "@jest/globals";
import { KubeApi } from "../src/kube/api.js";
import { Transport } from "../src/kube/transport.js";

export const endings: (() => unknown)[] = [];
afterEach(() => endings.splice(0).forEach((end) => end()));

/** It is aborted when the test ends. */
export function signal() {
  const stop = new AbortController();
  endings.push(() => stop.abort());
  return stop;
}

/** Gives the port. */
export async function listen(server: Server, host = "127.0.0.1"): Promise<number> {
  server.on("connection", (socket: Socket) => endings.push(() => socket.destroy()));
  endings.push(() => server.close());
  await once(server.listen(0, host), "listening");
  return (server.address() as AddressInfo).port;
}

/** A client of an API server that answers like this. */
export async function apiOf(answer: RequestListener): Promise<KubeApi> {
  const server = `http://127.0.0.1:${await listen(createServer(answer))}`;
  return new KubeApi(new Transport({ server, namespace: "", sign() {} }));
}

/** Sends 150 MiB with no line break, no faster than they are read. It gives how many MiB were taken. */
export async function flood(response: Writable): Promise<number> {
  let sent = 0;
  function* chunks(): Generator<Buffer> {
    for (const chunk = Buffer.alloc(2 ** 20, "x"); sent < 150; sent++) yield chunk;
  }
  await once(Readable.from(chunks(), { objectMode: false }).pipe(response), "close");
  return sent;
}
