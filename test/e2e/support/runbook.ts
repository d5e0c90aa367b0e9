import { readFileSync } from "node:fs";
import { run } from "../../../tools/lab/shell.js";

/** The commands under a heading of a page, as they stand there. Each runs in a shell, in the scenario's namespace. */
export function runbook(
  page: string,
  heading: string,
  namespace: string,
  { cwd = ".", change = (text: string) => text } = {},
) {
  const section = readFileSync(page, "utf8").split(`\n## ${heading}\n`)[1]?.split("\n## ")[0] ?? "";
  const commands = [...section.matchAll(/```sh\n([^`]*)```/g)].map(([, text = ""]) => text);
  const preamble = 'set -eo pipefail; kubectl() { command kubectl --namespace="$NAMESPACE" "$@"; }';
  return commands.map(
    (command) => () => run(["bash", "-c", `${preamble}\n${change(command)}`], { cwd, env: { NAMESPACE: namespace } }),
  );
}
