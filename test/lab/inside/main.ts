/** The first program in the lab's namespaces. It prints one line when the lab is ready, and ends with its input. */
import { once } from "node:events";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { API_PORT, CONTROL_PORT, HUB, NODES } from "../network.js";
import { relay } from "../relay.js";
import { labSettings } from "../settings.js";
import { run } from "../shell.js";
import { until } from "../until.js";
import { startControlPlane } from "./control-plane.js";
import { Nodes } from "./nodes.js";
import { startProvisioner } from "./provisioner.js";
import { startRegistry } from "./registry.js";

process.stdin.on("end", () => process.exit(0)).resume();
const settings = labSettings();
const { state } = settings;

async function startNetwork(): Promise<void> {
  await run(["mount", "--make-rprivate", "/"]);
  await writeFile(join(state, "resolv.conf"), `nameserver ${HUB}\nsearch cluster.local\noptions ndots:5\n`);
  await run(["mount", "--bind", join(state, "resolv.conf"), "/etc/resolv.conf"]);
  const links = ["link set lo up", "link add hub type bridge", `address add ${HUB}/24 dev hub`, "link set hub up"];
  await run(["ip", "-batch", "-"], { input: links.join("\n") });
}

/** `POST /kill/2` and `POST /start/2`. */
async function serveControl(nodes: Nodes): Promise<void> {
  const server = createServer((request, response) => {
    const [, verb, n] = request.url?.split("/") ?? [];
    (verb === "kill" ? nodes.kill(Number(n)) : nodes.start(Number(n))).then(
      () => response.end(),
      (error: unknown) => response.writeHead(500).end(String(error)),
    );
  });
  await once(server.listen(CONTROL_PORT, HUB), "listening");
}

async function isReady(): Promise<boolean> {
  const nodes = await run(["kubectl", "get", "nodes", "-o=jsonpath={range .items[*]}[{.spec.taints}]{end}"]);
  await run(["kubectl", "get", "serviceaccount", "default"]);
  return nodes === "[]".repeat(NODES.length);
}

try {
  await startNetwork();
  await startControlPlane(state);
  const nodes = new Nodes(settings);
  await Promise.all([
    ...NODES.map((n) => nodes.start(n)),
    startProvisioner(join(state, "volumes")),
    startRegistry(settings.servedImages),
    serveControl(nodes),
    relay({ path: join(state, "api.sock") }, () => connect(API_PORT, HUB)),
  ]);
  await until("every node is ready", isReady, { everyMs: 500, seconds: 120 });
  console.log("ready");
} catch (error) {
  for (const log of await readdir(join(state, "log"))) {
    console.error(`--- ${log}\n${(await readFile(join(state, "log", log), "utf8")).slice(-1500)}`);
  }
  throw error;
}
