import { Status } from "../../src/api/status.js";
import { run } from "../lab/shell.js";
import { until } from "../lab/until.js";

const quoted = (word: string): string => (/^[\w./=:,-]+$/.test(word) ? word : `'${word}'`);

/** Runs kubectl for an audience, on the cluster `demo`. */
export class Stage {
  constructor(private readonly inside: (command: string[]) => string[]) {}

  scene(title: string): void {
    console.log(`\n== ${title}`);
  }

  quietly(...args: string[]): Promise<string> {
    return run(this.inside(["kubectl", ...args]));
  }

  async kubectl(...args: string[]): Promise<void> {
    console.log(`$ kubectl ${args.map(quoted).join(" ")}`);
    process.stdout.write(await this.quietly(...args));
  }

  patch(spec: object): Promise<void> {
    return this.kubectl("patch", "etcd", "demo", "--type=merge", "-p", JSON.stringify({ spec }));
  }

  /** Prints the members each time they change, until the status of the present spec passes the test. */
  async follow(what: string, isThere: (status: Status) => boolean): Promise<Status> {
    const start = Date.now();
    let shown = "";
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
      if (line !== shown) console.log(`${String(Math.round((Date.now() - start) / 1000)).padStart(4)} s  ${line}`);
      shown = line;
      return isThere(status) && status;
    });
  }

  explain({ conditions }: Status): void {
    console.log(`Ready says: ${conditions.find(({ type }) => type === "Ready")?.message}`);
  }
}
