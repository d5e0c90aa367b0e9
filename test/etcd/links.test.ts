import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { expect, test } from "@jest/globals";
import { Links } from "../../src/etcd/links.js";

test("no pass waits for a member that refused connections and now swallows them", async () => {
  const server = createServer((socket) => socket.on("error", () => undefined).resume()).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  const links = new Links();
  const endpoints = { ending: { ip: "127.0.0.1", name: "ending", ports: { client: port, peer: port, metrics: port } } };
  const refused = await links.probe(endpoints);
  expect(refused).toMatchObject({ ending: { kind: "Silence", message: expect.stringContaining("ECONNREFUSED") } });

  await once(server.listen(port, "127.0.0.1"), "listening");
  // Had it waited, the words would be those of the deadline.
  const [later] = await Promise.all([links.probe(endpoints), once(server, "connection")]);
  expect(later).toEqual(refused);
  await links.close();
  server.close();
});
