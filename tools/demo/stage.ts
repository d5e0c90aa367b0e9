import { Status } from "../../src/api/status.js";
import { run } from "../lab/shell.js";
import { until } from "../lab/until.js";

const quoted = (word: string): string => (/^[\w./=:,-]+$/.test(word) ? word : `'${word}'`);

/** Runs kubectl for an audience, on the cluster `demo`. */
export class Stage {
  private readonly start = Date.now();
  /** The states of the cluster that this scene has shown, and the last of any scene. */
  private readonly shown = new Set<string>();
  private last = "";
  /** The namespace of every command. */
  namespace = "default";

  constructor(private readonly inside: (command: string[]) => string[]) {}

  scene(title: string): void {
    this.shown.clear();
    console.log(`\n== ${title}`);
  }

  quietly(...args: string[]): Promise<string> {
    return run(this.inside(["kubectl", "-n", this.namespace, ...args]));
  }

  /** Shows a command whose output only confirms it. It is shown once it has worked, so a refused try leaves no line. */
  async change(...args: string[]): Promise<string> {
    const output = await this.quietly(...args);
    console.log(`$ kubectl ${args.map(quoted).join(" ")}`);
    return output;
  }

  /** Shows a command and its output. */
  async kubectl(...args: string[]): Promise<void> {
    console.log((await this.change(...args)).trimEnd());
  }

  /** Shows a command of the plugin, and its output. */
  async plugin(...args: string[]): Promise<string> {
    console.log(`$ kubectl quorate ${args.map(quoted).join(" ")}`);
    const output = await run(
      this.inside([process.execPath, "--import=tsx", "src/cli/main.ts", "-n", this.namespace, ...args]),
    );
    console.log(output.trimEnd());
    return output;
  }

  patch(spec: object): Promise<string> {
    return this.change("patch", "etcd", "demo", "--type=merge", "-p", JSON.stringify({ spec }));
  }

  /** Prints each new state of the members, until the status of the present spec passes the test. */
  async follow(what: string, isThere: (status: Status) => boolean): Promise<Status> {
    return until(what, async () => {
      const cluster = JSON.parse(await this.quietly("get", "etcd", "demo", "-o", "json")) as {
        metadata: { generation: number };
        status: unknown;
      };
      const status = Status.parse(cluster.status);
      if (status.observedGeneration < cluster.metadata.generation) return undefined;
      const members = status.members.map(
        ({ name, state, role }) => `${name} ${state}${role === "learner" ? " (learner)" : ""}`,
      );
      const line = `${status.reason.padEnd(18)} ${members.join(", ")}`;
      // A scene may end in the state that it began in, and that end is news.
      if (line !== this.last && (!this.shown.has(line) || isThere(status))) this.show(line);
      return isThere(status) && status;
    });
  }

  private show(line: string): void {
    console.log(`${String(Math.round((Date.now() - this.start) / 1000)).padStart(4)} s  ${line}`);
    this.shown.add(line);
    this.last = line;
  }

  explain({ conditions }: Status): void {
    console.log(`Ready says: ${conditions.find(({ type }) => type === "Ready")?.message}`);
  }
}
