#!/usr/bin/env node
/** Loading zod and building the schemas takes as long as a call of kubectl, so this file imports neither until that call runs. */
import { HELP, parseArguments, UsageError } from "./arguments.js";
import { findContextName } from "./context-name.js";

async function main(): Promise<number> {
  const parsed = parseArguments(process.argv.slice(2));
  if (parsed.flags.includes("help") || (parsed.words[0] ?? "help") === "help") {
    process.stdout.write(HELP);
    return 0;
  }
  const contextName = findContextName(parsed.kubectlFlags);
  const { runCommand } = await import("./commands.js");
  return runCommand(parsed, contextName);
}

// The reader of the output, such as `head`, may close the pipe at any time.
process.stdout.on("error", () => process.exit(0));
process.exitCode = await main().catch(async (error: unknown) => {
  const [{ errorMessage }, { stripControls }] = await Promise.all([
    import("../kube/errors.js"),
    import("./context.js"),
  ]);
  const isUsage = error instanceof UsageError;
  console.error(`error: ${stripControls(errorMessage(error))}${isUsage ? "\nSee: kubectl quorate --help" : ""}`);
  return isUsage ? 2 : 1;
});
