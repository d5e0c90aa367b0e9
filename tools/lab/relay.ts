import { once } from "node:events";
import { createServer, type AddressInfo, type ListenOptions, type Socket } from "node:net";
import { pipeline } from "node:stream";

/** Passes every connection on. Two of these, joined by a socket file, are the only door into the lab. */
export async function relay(listen: ListenOptions, dial: () => Socket): Promise<{ port: number; close(): void }> {
  const server = createServer((socket) => pipeline(socket, dial(), socket, () => socket.destroy()));
  await once(server.listen(listen), "listening");
  return { port: (server.address() as AddressInfo).port, close: () => server.close() };
}
