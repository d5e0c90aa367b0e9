/** Node.js can deadlock at its exit, if a compiler's thread is waiting for a garbage collection. */
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "@jest/globals";
import { AGENT_FLAGS } from "../../src/api/agent-command.js";
import { installNode } from "../../tools/lab/install/conda.js";
import { NODE_IN_IMAGE } from "../../tools/lab/versions.js";

/** Makes many functions hot, fills the heap while they are compiled, and exits. */
const program = (arrays: number) => `
  const step = (i, j) => "s += o.a * " + (i + j) + ".5 + [o.b].length; if (o.c === " + j + ") s += { k" + i + ": s }.x;";
  const body = (i) => "let s = 0;" + Array.from({ length: 40 }, (_, j) => step(i, j)).join("") + "return s";
  const functions = Array.from({ length: 60 }, (_, i) => new Function("o", body(i)));
  const input = { a: 1, b: 2, c: -1 };
  for (let round = 0; round < 700; round++) for (const each of functions) each(input);
  const kept = Array.from({ length: ${arrays} }, () => new Array(20_000).fill(1.5));
  console.log(kept.length);
  process.exit(0);
`;

test("with the agent's flags, the image's Node.js exits however full its heap is", async () => {
  const node = join(await installNode(NODE_IN_IMAGE), "node");
  const untilHung = { timeout: 60_000, killSignal: "SIGKILL" } as const;
  for (let arrays = 20; arrays < 220; arrays += 5) {
    const { stdout } = await promisify(execFile)(node, [...AGENT_FLAGS, "--eval", program(arrays)], untilHung);
    expect(Number(stdout)).toBe(arrays);
  }
}, 600_000);
