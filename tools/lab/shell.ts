import { spawn, type ChildProcess } from "node:child_process";
import { accessSync, constants, openSync } from "node:fs";
import { delimiter, join } from "node:path";

export interface RunOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string;
}

/** Runs a program to its end and gives its output. A failure carries what the program said. */
export function run(command: string[], { cwd, env, input }: RunOptions = {}): Promise<string> {
  const [program = "", ...args] = command;
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
    const [out, err]: [Buffer[], Buffer[]] = [[], []];
    child.stdout.on("data", (chunk: Buffer) => out.push(chunk));
    child.stderr.on("data", (chunk: Buffer) => err.push(chunk));
    child.on("error", reject);
    child.on("close", (code) => {
      if (code === 0) resolve(Buffer.concat(out).toString());
      else reject(new Error(`${command.join(" ")} failed: ${Buffer.concat([...err, ...out]).toString()}`));
    });
    // A program may end without reading its input; its exit code tells the rest.
    child.stdin.on("error", () => undefined).end(input);
  });
}

/** Runs a program on this terminal and gives its exit code. */
export function runAttached(command: string[], { cwd, env }: RunOptions = {}): Promise<number> {
  const [program = "", ...args] = command;
  return new Promise((resolve, reject) => {
    spawn(program, args, { cwd, env: { ...process.env, ...env }, stdio: "inherit" })
      .on("error", reject)
      .on("close", (code) => resolve(code ?? 1));
  });
}

/** Starts a server whose output goes to a log file. */
export function daemon(command: string[], log: string): ChildProcess {
  const [program = "", ...args] = command;
  const file = openSync(log, "a");
  return spawn(program, args, { stdio: ["ignore", file, file] });
}

export function which(program: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.map((folder) => join(folder, program)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** `{ a: 1 }` as `--a=1`. */
export function flags(values: Record<string, string | number | boolean>): string[] {
  return Object.entries(values).map(([name, value]) => `--${name}=${String(value)}`);
}
