/** An operator of the test's own: the installed package, outside Kubernetes, with the shipped service account's rights. */
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { openSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { Agent, request } from "node:https";
import { isIPv6, type AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { kubeletOf } from "../../../tools/lab/faults.js";
import { DOMAIN } from "../../../tools/lab/network.js";
import { FIRST_PLANE, planeFile, type Plane } from "../../../tools/lab/planes.js";
import { labSettings } from "../../../tools/lab/settings.js";
import { kubectlOn } from "./kube.js";
import type { Scenario } from "./scenario.js";
import { installed, pluginEnv } from "./plugin.js";

/** What a status says, without the times, which differ after every start. */
function gistOf(body: string) {
  const { phase, message, reason = [phase, message], observedGeneration, members = [] } = JSON.parse(body).at(-1).value;
  return JSON.stringify([reason, observedGeneration, members.map(({ name, state }) => [name, state])]);
}

interface Launch {
  program?: string;
  args?: string[];
  env?: Record<string, string>;
  /** The command that starts the program in another network. */
  wrapper?: string[];
}

export class OutsideOperator {
  /** The operator is killed after each write whose path matches, before it hears the reply, and started again. */
  crashes?: RegExp;
  /** The API server answers each request whose path matches with an error. */
  fails?: RegExp;
  /** The writes that it was killed after. */
  readonly killedAfter: string[] = [];
  private child?: ChildProcess;
  private token = "";
  private readonly statuses = new Set<string>();
  private readonly agent = new Agent({ keepAlive: true, rejectUnauthorized: false });
  private readonly door = createServer((from, to) => void this.pass(from, to).catch(() => to.destroy()));
  private readonly files: string;

  constructor(
    private readonly namespace: string,
    private readonly launch: Launch,
    private readonly plane = FIRST_PLANE,
  ) {
    this.files = planeFile(labSettings().state, plane, `log/operator-${namespace}`);
  }

  static of(scenario: Scenario, launch: Launch = {}) {
    return OutsideOperator.open(scenario, new OutsideOperator(scenario.namespace, launch));
  }

  /** The hub reaches every network. So a site's operator runs in the network of its first node, with its own DNS. */
  static async inSite(scenario: Scenario, { namespace, plane }: { namespace: string; plane: Plane }) {
    const resolver = planeFile(labSettings().state, plane, "resolv.conf");
    const wrapper = [
      ...["nsenter", `--target=${await kubeletOf(`node-${plane.nodes[0]}`)}`, "--net", "unshare", "--mount"],
      ...["sh", "-c", 'mount --bind "$0" /etc/resolv.conf && exec "$@"', resolver],
    ];
    const launch = { wrapper, args: ["--agent-image=quorate:dev"] };
    return OutsideOperator.open(scenario, new OutsideOperator(namespace, launch, plane));
  }

  private static async open(scenario: Scenario, operator: OutsideOperator) {
    await operator.openDoor();
    scenario.finally(() => operator.stop().then(() => operator.door.close()));
    operator.start();
    return operator;
  }

  start() {
    const log = openSync(this.files, "a");
    const { program = installed("tarball", ".bin/quorate"), args = [], env, wrapper = [] } = this.launch;
    const [command = "", ...rest] = [...wrapper, program];
    this.child = spawn(command, [...rest, `--namespaces=${this.namespace}`, `--cluster-domain=${DOMAIN}`, ...args], {
      env: { ...process.env, ...pluginEnv(), ...env, KUBECONFIG: `${this.files}.kubeconfig` },
      stdio: ["ignore", log, log],
      // Linux shares the CPU out by session, and in jest's each start would wait for all the others.
      detached: true,
    });
  }

  get pid() {
    return this.child?.pid;
  }

  async stop() {
    const { child } = this;
    this.child = undefined;
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }

  private async openDoor() {
    this.token = (await kubectlOn(this.plane)(["-n", "quorate-system", "create", "token", "quorate"])).trim();
    const host = this.launch.wrapper ? this.plane.hub : "127.0.0.1";
    await once(this.door.listen(0, host), "listening");
    const server = `http://${isIPv6(host) ? `[${host}]` : host}:${(this.door.address() as AddressInfo).port}`;
    const config = {
      "current-context": "door",
      clusters: [{ name: "door", cluster: { server, "insecure-skip-tls-verify": true } }],
      users: [{ name: "door", user: {} }],
      contexts: [{ name: "door", context: { cluster: "door", user: "door" } }],
    };
    writeFileSync(`${this.files}.kubeconfig`, JSON.stringify(config));
  }

  private crash(after: string) {
    if (!this.child) return;
    this.killedAfter.push(after);
    this.child.kill("SIGKILL");
    this.start();
  }

  /** The same status again, with other times, is no new step. */
  private isNew(path: string, body: string) {
    if (!path.endsWith("/status")) return true;
    const { size } = this.statuses;
    return this.statuses.add(gistOf(body)).size > size;
  }

  private async pass(from: IncomingMessage, to: ServerResponse) {
    const { method = "", url = "" } = from;
    const [body, [path = "", query = ""]] = [(await buffer(from)).toString(), url.split("?")];
    if (this.fails?.test(path)) return void to.writeHead(500).end("out of order");
    const isFatal = this.crashes?.test(path) && method !== "GET" && !query.includes("dryRun") && this.isNew(path, body);
    const what = path.split(`/${this.namespace}/`)[1] ?? "";
    // Calls to etcd do not pass here. But the first thing that follows each is its event, which is held back.
    if (isFatal && what === "events") return this.crash(`etcd ${JSON.parse(body).reason}`);
    const headers = { ...from.headers, authorization: `Bearer ${this.token}` };
    const { hub: host, apiPort: port } = this.plane;
    const onward = request({ host, port, path: url, method, headers, agent: this.agent });
    const [reply] = (await once(onward.end(body), "response")) as [IncomingMessage];
    to.on("close", () => reply.complete || reply.destroy());
    if (isFatal && Number(reply.statusCode) < 300) return this.crash(`${method} ${what.split("/")[0]}`);
    // A watch counts as running from its headers on, and Node.js would hold them back until the first event.
    to.writeHead(Number(reply.statusCode), reply.headers).flushHeaders();
    reply.on("error", () => to.destroy()).pipe(to);
  }
}
