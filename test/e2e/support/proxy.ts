import { once } from "node:events";
import { createServer } from "node:http";
import { connect, type AddressInfo } from "node:net";
import { HUB } from "../../../tools/lab/network.js";
import type { Scenario } from "./scenario.js";

/** An HTTP proxy that notes whom it is asked for, and leads only to the lab's hub. */
export async function proxyFor(s: Scenario) {
  const targets = new Set<string>();
  const server = createServer(({ url = "" }, response) => {
    targets.add(url);
    response.writeHead(403).end();
  }).on("connect", ({ url = "" }, socket) => {
    targets.add(url);
    const [host, port] = url.split(":");
    if (host !== HUB) return void socket.destroy();
    const onward = connect(Number(port), host, () => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(onward).pipe(socket);
    });
    for (const end of [socket, onward]) end.on("error", () => [socket, onward].map((each) => each.destroy()));
  });
  await once(server.listen(0, HUB), "listening");
  s.finally(() => server.close());
  return { url: `http://${HUB}:${(server.address() as AddressInfo).port}`, targets };
}
