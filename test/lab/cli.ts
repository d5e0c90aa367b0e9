/** `npm run lab`: a lab to work in. */
import { readdir, readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { obstacle, startLab } from "./lab.js";
import { runAttached } from "./shell.js";

const USAGE = `npm run lab -- up            start a lab until Ctrl-C
    --bare                   without the operator's image
    --ipv6                   with IPv6 alone, and another cluster domain
    --no-nodes               with an API server alone
npm run lab -- run COMMAND   run a command inside the lab that is up`;

async function enter(command: string[]): Promise<number> {
  const labs = (await readdir(tmpdir())).filter((name) => name.startsWith("quorate-lab-"));
  if (labs.length !== 1) throw new Error(`Exactly one lab must be up, and ${labs.length} are.`);
  const entry = JSON.parse(await readFile(join(tmpdir(), labs[0] ?? "", "enter.json"), "utf8")) as string[];
  return runAttached([...entry, ...command]);
}

const [verb, ...args] = process.argv.slice(2);
const refusal = obstacle() ?? (verb === "up" || verb === "run" ? undefined : USAGE);
if (refusal) {
  console.error(refusal);
  process.exit(2);
}
if (verb === "run") process.exit(await enter(args));
const on = { type: "boolean" } as const;
const { values } = parseArgs({ args, options: { bare: on, ipv6: on, "no-nodes": on } });
const platform = values["no-nodes"] ? "no-nodes" : values.ipv6 ? "other" : "usual";
const lab = await startLab({ withOperator: !values.bare, platform });
console.log(
  `The lab is up until Ctrl-C. In another shell:\n  export KUBECONFIG=${lab.kubeconfig}\n  ${lab.kubectl} get nodes`,
);
process.once("SIGINT", () => void lab.stop());
