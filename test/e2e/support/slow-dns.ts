/** A CoreDNS of the scenario's own, whose view of Kubernetes can be made to lag. The lab's CoreDNS is not touched. */
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { join } from "node:path";
import { queryDNS } from "../../../src/cluster/observe/dns.js";
import { API_PORT, DOMAIN, HUB, IS_IPV6 } from "../../../tools/lab/network.js";
import { labSettings } from "../../../tools/lab/settings.js";
import { daemon, run } from "../../../tools/lab/shell.js";
import { until } from "../../../tools/lab/until.js";
import { installed } from "./plugin.js";
import type { Scenario } from "./scenario.js";

/** A Pod's name server must listen on port 53, so it needs an address of its own. */
const ADDRESS = IS_IPV6 ? "fd77::53" : "10.77.0.53";

async function addAddress(s: Scenario) {
  const [{ ifname }] = JSON.parse(await run(["ip", "-json", "address", "show", "to", HUB]));
  const address = [`${ADDRESS}/${IS_IPV6 ? 128 : 32}`, "dev", ifname];
  await run(["ip", "address", "replace", ...address, "preferred_lft", "0", ...(IS_IPV6 ? ["nodad"] : [])]);
  s.finally(() => run(["ip", "address", "delete", ...address]));
}

/** Forwards connections to the API server, and can delay its responses. */
async function apiRelay(s: Scenario) {
  const upstreams: Socket[] = [];
  const server = createServer((client) => {
    const upstream = connect(API_PORT, HUB).on("data", (data) => client.write(data));
    upstreams.push(upstream);
    client.pipe(upstream);
    for (const end of [client, upstream]) end.on("error", () => [client, upstream].map((each) => each.destroy()));
  });
  await once(server.listen(0, HUB), "listening");
  s.finally(() => server.close());
  return {
    port: (server.address() as AddressInfo).port,
    pause: () => upstreams.forEach((each) => each.pause()),
    resume: () => upstreams.forEach((each) => each.resume()),
  };
}

export async function slowDNS(s: Scenario) {
  const { state } = labSettings();
  const file = (name: string) => join(state, "log", `${s.namespace}.${name}`);
  const { port, pause, resume } = await apiRelay(s);
  await addAddress(s);
  const kubeconfig = await readFile(join(state, "kubeconfig.inside"), "utf8");
  await writeFile(file("kubeconfig"), kubeconfig.replaceAll(`:${API_PORT}`, `:${port}`));
  await writeFile(
    file("Corefile"),
    `.:53 {
      bind ${ADDRESS}
      log . "{name} {rcode}"
      kubernetes ${DOMAIN} {
        kubeconfig ${file("kubeconfig")} lab
        ttl 30
      }
      cache 30
    }\n`,
  );
  const coredns = daemon(["coredns", "-conf", file("Corefile")], file("dns"));
  s.finally(() => coredns.kill("SIGKILL"));
  const answer = () => queryDNS(`kubernetes.default.svc.${DOMAIN}`, "A", [ADDRESS]);
  await until("CoreDNS responds", async () => (await answer()) === "Exists");

  await writeFile(file("resolv.conf"), `nameserver ${ADDRESS}\n`);
  const start = `mount --bind ${file("resolv.conf")} /etc/resolv.conf && exec "$0" "$@"`;
  const script = `#!/bin/sh\nexec unshare --mount sh -c '${start}' ${installed("tarball", ".bin/quorate")} "$@"\n`;
  await writeFile(file("operator"), script, { mode: 0o755 });
  return {
    pause,
    resume,
    /** Starts the operator with this name server. */
    program: file("operator"),
    podTemplate: {
      spec: {
        dnsPolicy: "None",
        dnsConfig: { nameservers: [ADDRESS], searches: [DOMAIN], options: [{ name: "ndots", value: "5" }] },
      },
    },
    /** The response codes that it has given for that name. */
    async responses(name: string) {
      const lines = (await readFile(file("dns"), "utf8")).split("\n").map((line) => line.split(" "));
      return [...new Set(lines.filter((words) => words[1] === `${name}.${DOMAIN}.`).map((words) => words[2]))];
    },
  };
}
