import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { readlink } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { addressing, IS_IPV6, nodeAddress, podRangeOf } from "../network.js";
import type { Plane } from "../planes.js";
import type { Settings } from "../settings.js";
import { daemon, run } from "../shell.js";
import { until } from "../until.js";
import { writeNodeFiles } from "./node-files.js";

const UNSHARE = ["unshare", "--net", "--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child", "--mount-proc"];

/** The machines of one control plane. Each is a tree of processes in namespaces of its own, on a cable to the hub. */
export class Nodes {
  private readonly running = new Map<number, ChildProcess>();
  private cables = 0;

  constructor(
    private readonly settings: Settings,
    readonly plane: Plane,
  ) {}

  async start(n: number): Promise<void> {
    if (this.running.has(n)) return;
    const folder = await writeNodeFiles(this.settings, this.plane, n);
    const boot = ["bash", fileURLToPath(new URL("boot.sh", import.meta.url)), folder, ...this.settings.archives];
    const machine = daemon([...UNSHARE, "--propagation=slave", ...boot], join(this.settings.state, "log", `node-${n}`));
    this.running.set(n, machine);
    const hub = await readlink("/proc/self/ns/net");
    await until("the node has a network", async () => (await readlink(`/proc/${machine.pid}/ns/net`)) !== hub);
    await this.plugIn(n, String(machine.pid));
    await this.routeServices();
  }

  /** As if the power were cut: no process gets to say goodbye, and the disk stays. */
  async kill(n: number): Promise<void> {
    const machine = this.running.get(n);
    if (!machine) return;
    this.running.delete(n);
    await run(["nsenter", `--target=${machine.pid}`, "--net", "ip", "link", "delete", "eth0"]);
    machine.kill("SIGKILL");
    await once(machine, "exit");
    await this.routeServices();
  }

  private async plugIn(n: number, pid: string): Promise<void> {
    const cable = `cable${n}-${this.cables++}`;
    const outer = [
      `link add ${cable} type veth peer name eth0 address 02:77:00:00:00:0${n} netns ${pid}`,
      `link set ${cable} master ${this.plane.bridge} up`,
      `route replace ${podRangeOf(n)} via ${nodeAddress(n)}`,
    ];
    const inner = [
      "link set lo up",
      addressing(nodeAddress(n), "eth0"),
      "link set eth0 up",
      ...this.plane.nodes.filter((m) => m !== n).map((m) => `route add ${podRangeOf(m)} via ${nodeAddress(m)}`),
      `route add default via ${this.plane.hub}`,
    ];
    await run(["ip", "-batch", "-"], { input: outer.join("\n") });
    await run(["nsenter", `--target=${pid}`, "--net", "ip", "-batch", "-"], { input: inner.join("\n") });
    await run(["nsenter", `--target=${pid}`, "--net", "nft", "-f", "-"], { input: this.dropUnknownServices() });
  }

  /**
   * A packet for a Service that kube-proxy has yet to see would leave untranslated. conntrack would remember that, and
   * the connection would hang for two minutes. A dropped one is sent again a second later.
   */
  private dropUnknownServices(): string {
    const rule = `${IS_IPV6 ? "ip6" : "ip"} daddr ${this.plane.serviceRange} drop`;
    return `table inet services { chain leaving { type filter hook postrouting priority filter; ${rule}; }; }`;
  }

  /** Tests reach Services through the kube-proxy of a node that runs. */
  private async routeServices(): Promise<void> {
    const gateway = this.plane.nodes.find((n) => this.running.has(n));
    if (gateway) await run(["ip", "route", "replace", this.plane.serviceRange, "via", nodeAddress(gateway)]);
  }
}
