/** The stand-ins' own process. `/hang/N` hangs the N newest clusters and wakes all others; `/writes` counts etcd's. */
import { createServer } from "node:http";
import { Etcd } from "./etcd.js";
import { Kubelet } from "./kubelet.js";

const etcd = new Etcd();
const kubelet = new Kubelet(etcd);
etcd.listen();
await kubelet.start(new AbortController().signal);

async function hang(count: number) {
  for (const [age, [key, { isHung }]] of [...etcd.clusters].reverse().entries())
    if (isHung !== age < count) await kubelet.setHung(key, !isHung);
}

createServer((request, response) => {
  const [, verb, count] = request.url?.split("/") ?? [];
  if (verb === "hang") void hang(Number(count)).then(() => response.end());
  else response.end(String(etcd.writes));
}).listen(Number(process.argv[2]), "127.0.0.1");
