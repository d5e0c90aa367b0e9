#!/usr/bin/env node
import { CLUSTERS } from "../api/names.js";
import { errorMessage } from "../kube/errors.js";
import { HELP, parseArguments, UsageError, type Arguments } from "./arguments.js";
import { backup, backups } from "./backup.js";
import { stripControls, type Command, type Context } from "./context.js";
import { credentials } from "./credentials.js";
import { etcdctl } from "./etcdctl.js";
import { history } from "./history.js";
import { pause, resume } from "./pause.js";
import { connect } from "./place.js";
import { recover } from "./recover.js";
import { report } from "./report.js";
import { cutover, promote, replace, restart, retry } from "./requests.js";
import { restore } from "./restore.js";
import { status } from "./status.js";

interface Form {
  /** The positional arguments. One in brackets is optional. */
  words: string[];
  flags?: string[];
  /** `run` is for a command that needs an existing cluster, and `list` for one that does not. */
  run?: Command;
  list?: (context: Context, name?: string) => Promise<number>;
}

const FORMS = new Map<string, Form>(
  Object.entries({
    status: { words: ["[CLUSTER]"], flags: ["all-namespaces", "watch"] },
    etcdctl: { words: ["CLUSTER"], run: etcdctl },
    credentials: { words: ["CLUSTER", "[USER]"], flags: ["dir"], run: credentials },
    promote: { words: ["CLUSTER"], run: promote },
    retry: { words: ["CLUSTER"], run: retry },
    replace: { words: ["CLUSTER", "[MEMBER]"], flags: ["cancel"], run: replace },
    restart: { words: ["CLUSTER"], run: restart },
    pause: { words: ["CLUSTER"], run: pause },
    resume: { words: ["CLUSTER"], run: resume },
    backup: { words: ["CLUSTER"], flags: ["wait"], run: backup },
    backups: { words: ["CLUSTER"], list: backups },
    history: { words: ["CLUSTER"], flags: ["prefix", "since", "identity"], run: history },
    restore: {
      words: ["CLUSTER"],
      flags: ["backup", "time", "revision", "latest", "cluster-id", "identity-secret"],
      run: restore,
    },
    recover: { words: ["CLUSTER", "[MEMBER]"], flags: ["anyway"], run: recover },
    cutover: { words: ["CLUSTER"], run: cutover },
    report: { words: ["CLUSTER"], run: report },
  }),
);

function matchForm({ words: [command = "", ...given], flags, rest }: Arguments): Form {
  const form = FORMS.get(command);
  if (!form) throw new UsageError(`There is no command ${command}`);
  const needed = form.words.filter((word) => !word.startsWith("[")).length;
  const usage = `kubectl quorate ${command} ${form.words.join(" ")}${command === "etcdctl" ? " -- ARGUMENTS" : ""}`;
  if (given.length < needed || given.length > form.words.length || (rest.length > 0 && command !== "etcdctl"))
    throw new UsageError(`Write it like: ${usage}`);
  const odd = given.find((word) => !/^[a-z0-9][-a-z0-9]{0,62}$/.test(word));
  if (odd !== undefined) throw new UsageError(`"${odd.slice(0, 70)}" is not a valid name. Write it like: ${usage}`);
  const unknown = flags.find((flag) => flag !== "yes" && !form.flags?.includes(flag));
  if (unknown) throw new UsageError(`${command} does not take --${unknown}`);
  return form;
}

async function main(): Promise<number> {
  const parsed = parseArguments(process.argv.slice(2));
  if (parsed.flags.includes("help") || (parsed.words[0] ?? "help") === "help") {
    process.stdout.write(HELP);
    return 0;
  }
  const { run, list = status } = matchForm(parsed);
  const context = await connect(parsed);
  const name = context.words[1];
  if (!run) return list(context, name);
  const cluster = await context.kubectl.get(CLUSTERS, name ?? "");
  return run({ ...context, kubectl: context.kubectl.in(cluster.metadata.namespace) }, cluster);
}

// The reader of the output, such as `head`, may close the pipe at any time.
process.stdout.on("error", () => process.exit(0));
process.exitCode = await main().catch((error: unknown) => {
  const isUsage = error instanceof UsageError;
  console.error(`error: ${stripControls(errorMessage(error))}${isUsage ? "\nSee: kubectl quorate --help" : ""}`);
  return isUsage ? 2 : 1;
});
