import { spawn, type ChildProcess, type StdioOptions } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { KubeObject } from "../kube/kinds.js";

const List = z.object({ items: z.array(KubeObject) });
const Event = z.object({ type: z.string(), object: z.unknown() });

interface Change {
  object: KubeObject;
  isDeleted: boolean;
}

async function exitOf(child: ChildProcess): Promise<number> {
  try {
    const [code] = (await once(child, "close")) as [number | null];
    return code ?? 1;
  } catch (cause) {
    throw new Error("kubectl cannot be started: it must be on the PATH", { cause });
  }
}

/** Every call goes through kubectl, so its flags, contexts and ways of logging in all work as they do there. */
export class Kubectl {
  constructor(private readonly flags: string[]) {}

  async run(args: string[], input?: object): Promise<string> {
    const child = this.spawn(args, "pipe");
    child.stdin?.on("error", () => undefined).end(input && JSON.stringify(input));
    const [code, out, err] = await Promise.all([
      exitOf(child),
      child.stdout && text(child.stdout),
      child.stderr && text(child.stderr),
    ]);
    if (code !== 0) throw new Error(err?.trim().replace(/^error: /, "") || `kubectl exited with code ${code}`);
    return out ?? "";
  }

  async get(kind: string, name: string): Promise<KubeObject> {
    return KubeObject.parse(JSON.parse(await this.run(["get", kind, name, "--output=json"])));
  }

  async list(kind: string, ...args: string[]): Promise<KubeObject[]> {
    return List.parse(JSON.parse(await this.run(["get", kind, ...args, "--output=json"]))).items;
  }

  async create(manifest: object): Promise<KubeObject> {
    return KubeObject.parse(JSON.parse(await this.run(["create", "--filename=-", "--output=json"], manifest)));
  }

  /** On this terminal. It gives the exit code. */
  attach(args: string[]): Promise<number> {
    return exitOf(this.spawn(args, "inherit"));
  }

  /** Every version of the objects from now on, until the loop is left. The API server ends a watch now and then. */
  async *watch(kind: string, ...args: string[]): AsyncGenerator<Change> {
    for (;;) {
      for await (const line of this.lines([
        "get",
        kind,
        ...args,
        "--watch",
        "--output-watch-events",
        "--output=json",
      ])) {
        const { type, object } = Event.parse(JSON.parse(line));
        if (type !== "ERROR") yield { object: KubeObject.parse(object), isDeleted: type === "DELETED" };
      }
    }
  }

  /** What a command prints, as it comes. */
  async *lines(args: string[], input?: object): AsyncGenerator<string> {
    const child = this.spawn(args, "pipe");
    child.stdin?.on("error", () => undefined).end(input && JSON.stringify(input));
    const ended = Promise.all([exitOf(child), child.stderr && text(child.stderr)]);
    const stop = (): unknown => child.kill();
    process.once("exit", stop);
    try {
      yield* child.stdout ? createInterface({ input: child.stdout }) : [];
      const [code, err] = await ended;
      if (code !== 0) throw new Error(err?.trim().replace(/\ncommand terminated .*/, ""));
    } finally {
      process.off("exit", stop);
      stop();
    }
  }

  private spawn(args: string[], stdio: StdioOptions): ChildProcess {
    return spawn("kubectl", [...this.flags, ...args], { stdio });
  }
}
