import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAuthority, issueLeaf } from "../../src/features/certificates/issue.js";
import { MemberClient } from "../../src/etcd/client.js";
import { probe } from "../../src/etcd/probe.js";
import { tlsFlags } from "../../src/member/objects/flags.js";
import { installEtcd } from "../../tools/lab/install/etcd.js";
import { flags } from "../../tools/lab/shell.js";
import { until } from "../../tools/lab/until.js";

/** Below the range from which the kernel gives ports to clients, and different for each of jest's workers. */
let nextPort = 20_000 + 2000 * Number(process.env.JEST_WORKER_ID ?? 0);

async function freePort(): Promise<number> {
  const server = createServer().listen(nextPort++, "127.0.0.1");
  if (
    await once(server, "listening").then(
      () => false,
      () => true,
    )
  )
    return freePort();
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** One real etcd on loopback, with the operator's own certificates and TLS flags. */
export class Process {
  log = "";
  env = {};
  template: any = {};
  private child?: ChildProcess;

  constructor(
    readonly name: string,
    readonly folder: string,
    readonly endpoint,
    readonly peerCredentials,
  ) {}

  get peerURL() {
    return `https://127.0.0.1:${this.endpoint.ports.peer}`;
  }

  get pid() {
    return this.child?.pid;
  }

  get data() {
    return join(this.folder, "data");
  }

  async ask<T>(question: (client: MemberClient) => Promise<T>, endpoint = this.endpoint) {
    const client = new MemberClient(endpoint);
    return question(client).finally(() => client.close());
  }

  probe = (): Promise<any> => this.ask(probe);
  answer = (test: (answer) => boolean = () => true) =>
    until(`${this.name} answers`, () => this.probe().then((it) => it.kind === "Answer" && test(it) && it));

  async start(version: string, peers: Process[], state: string, more = {}) {
    const { client, metrics } = this.endpoint.ports;
    const settings = {
      name: this.name,
      "data-dir": this.data,
      "listen-client-urls": `https://127.0.0.1:${client}`,
      "advertise-client-urls": `https://127.0.0.1:${client}`,
      "listen-peer-urls": this.peerURL,
      "initial-advertise-peer-urls": this.peerURL,
      "listen-metrics-urls": `http://127.0.0.1:${metrics}`,
      "initial-cluster": peers.map(({ name, peerURL }) => `${name}=${peerURL}`).join(),
      "initial-cluster-state": state,
      ...tlsFlags({ version, options: {}, pod: {}, ...this.template }, this.folder),
      ...more,
    };
    await this.startWith(version, settings);
  }

  async startWith(version: string, settings) {
    this.log = "";
    this.child = spawn(join(await installEtcd(version), "etcd"), flags(settings), {
      stdio: ["ignore", "ignore", "pipe"],
      env: { ...process.env, ...this.env },
    });
    this.child.stderr?.on("data", (chunk) => (this.log += chunk));
  }

  /** Its exit code, once it has ended. */
  async exit() {
    await until(
      `${this.name} has ended`,
      () => this.child?.stderr?.closed && (this.child.exitCode ?? this.child.signalCode) !== null,
      { everyMs: 20 },
    );
    return this.child?.exitCode;
  }

  async kill(signal: NodeJS.Signals = "SIGKILL") {
    if (this.child?.kill(signal)) await this.exit();
  }

  /** As the kubelet does. etcd reports a new storage version before it has committed it, so a kill could lose that. */
  stop = () => this.kill("SIGTERM");
}

export class Processes {
  private readonly root = mkdtempSync(join(tmpdir(), "quorate-contract-"));
  private readonly authorities = Promise.all([createAuthority("clients"), createAuthority("peers")]);
  private readonly all: Process[] = [];

  async add() {
    const [name, [ca, peerCA]] = [`m${this.all.length}`, await this.authorities];
    const hosts = [`${name}.test`, "127.0.0.1"];
    const [server, peer, root] = await Promise.all([
      issueLeaf(ca, name, hosts),
      issueLeaf(peerCA, name, hosts),
      issueLeaf(ca, "root", []),
    ]);
    const folder = join(this.root, name);
    const files = {
      "ca.crt": ca.certificate,
      "tls.crt": server.certificate,
      "tls.key": server.key,
      "peer-ca.crt": peerCA.certificate,
      "peer.crt": peer.certificate,
      "peer.key": peer.key,
    };
    mkdirSync(folder);
    for (const [file, content] of Object.entries(files)) writeFileSync(join(folder, file), content);
    const ports = { client: await freePort(), peer: await freePort(), metrics: await freePort() };
    const endpoint = { ip: "127.0.0.1", name: `${name}.test`, ports, credentials: { ...root, ca: ca.certificate } };
    const process = new Process(name, folder, endpoint, { ...peer, ca: peerCA.certificate });
    this.all.push(process);
    return process;
  }

  /** A running cluster, the leader first. */
  async found(version: string, size: number, more = {}): Promise<any[]> {
    const members: Process[] = [];
    while (members.length < size) members.push(await this.add());
    for (const member of members) await member.start(version, members, "new", more);
    const answers = await Promise.all(members.map((member) => member.answer((it) => it.isLinearizable)));
    const marked = members.map((member, i) => Object.assign(member, { id: answers[i].memberID }));
    return marked.sort((a, b) => Number(b.id === answers[0].leaderID) - Number(a.id === answers[0].leaderID));
  }

  async end() {
    await Promise.all(this.all.map((process) => process.kill()));
    rmSync(this.root, { recursive: true });
  }
}

export const withProcesses = (body: (processes: Processes) => Promise<void>) => async () => {
  const processes = new Processes();
  await body(processes).finally(() => processes.end());
};
