import { createServer } from "node:http";
import { createServer as createHTTP2Server } from "node:http2";
import { createServer as createTCPServer } from "node:net";
import { expect, test } from "@jest/globals";
import { Channel } from "../../src/etcd/channel.js";
import { readPeerHash, readReport, readVersions } from "../../src/etcd/http.js";
import { servedCertificate } from "../../src/etcd/shown.js";
import { endings, flood, listen } from "../loopback.js";

const memberAt = (port: number) => ({ ip: "127.0.0.1", name: "m", ports: { client: port, peer: port, metrics: port } });

test.each([
  ["metrics page", readReport],
  ["version", readVersions],
  ["hash", (member) => readPeerHash(member, 1)],
])("a member's huge %s is refused, and not read to its end", async (_, read) => {
  let taken: Promise<number> | undefined;
  const port = await listen(createServer((_, response) => void (taken = flood(response))));
  await expect(read(memberAt(port))).rejects.toThrow(/larger than the limit of 8 MiB/);
  expect(await taken).toBeLessThan(150);
});

test("a member that announces a huge message is refused without waiting for the rest", async () => {
  const server = createHTTP2Server().on("stream", (stream) => {
    stream.on("error", () => undefined).respond({ ":status": 200 });
    stream.write(Buffer.from([0, 9, 0, 0, 0]));
  });
  const channel = new Channel(memberAt(await listen(server)));
  endings.unshift(() => channel.close());
  await expect(channel.call("Maintenance/Status", {}, 60_000)).rejects.toThrow(
    "larger than max (150994944 vs 4194304)",
  );
});

test("a handshake that drips for ever is given up", async () => {
  const server = createTCPServer((socket) => {
    socket.on("error", () => undefined).write(Buffer.from([22, 3, 3, 0x3f, 0]));
    const drip = setInterval(() => socket.write("x"), 100);
    endings.push(() => clearInterval(drip));
  });
  const port = await listen(server);
  expect(await servedCertificate(memberAt(port), port)).toBeUndefined();
}, 20_000);
