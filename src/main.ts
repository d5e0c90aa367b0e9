#!/usr/bin/env node
import { setMaxListeners } from "node:events";
import { HELP, parseOptions } from "./controller/options.js";
import { errorMessage } from "./kube/errors.js";

// Process 1 of a container ignores a signal that it has no handler for, so this comes before the slow imports.
const stop = new AbortController();
setMaxListeners(0, stop.signal);
for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => stop.abort());

try {
  const options = parseOptions(process.argv.slice(2));
  if (options.help) process.stdout.write(HELP);
  else await (await import("./controller/run.js")).run(options, stop.signal);
  // Any step may be cut off, so there is nothing to finish first.
  process.exit(0);
} catch (error) {
  process.stderr.write(`quorate: ${errorMessage(error)}\nSee --help.\n`);
  process.exit(2);
}
