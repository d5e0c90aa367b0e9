/** The commands, and the arguments that each takes. */
import { UsageError, type Arguments } from "./arguments.js";
import { backup, backups } from "./backup.js";
import { readCluster } from "./cluster.js";
import type { Command, Context } from "./context.js";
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
  run: (context: Context) => Promise<number>;
}

/** For a command that can do nothing until the EtcdCluster has been read. */
const onCluster =
  (command: Command): Form["run"] =>
  async (context) => {
    const cluster = await readCluster(context);
    return command({ ...context, kubectl: context.kubectl.in(cluster.metadata.namespace) }, cluster);
  };

const FORMS = new Map<string, Form>(
  Object.entries({
    status: { words: ["[CLUSTER]"], flags: ["all-namespaces", "watch"], run: status },
    etcdctl: { words: ["CLUSTER"], run: etcdctl },
    credentials: { words: ["CLUSTER", "[USER]"], flags: ["dir"], run: credentials },
    promote: { words: ["CLUSTER"], run: onCluster(promote) },
    retry: { words: ["CLUSTER"], run: onCluster(retry) },
    replace: { words: ["CLUSTER", "[MEMBER]"], flags: ["cancel"], run: onCluster(replace) },
    restart: { words: ["CLUSTER"], run: onCluster(restart) },
    pause: { words: ["CLUSTER"], run: pause },
    resume: { words: ["CLUSTER"], run: onCluster(resume) },
    backup: { words: ["CLUSTER"], flags: ["wait"], run: onCluster(backup) },
    backups: { words: ["CLUSTER"], run: backups },
    history: { words: ["CLUSTER"], flags: ["prefix", "since", "identity"], run: onCluster(history) },
    restore: {
      words: ["CLUSTER"],
      flags: ["backup", "time", "revision", "latest", "cluster-id", "identity-secret"],
      run: onCluster(restore),
    },
    recover: { words: ["CLUSTER", "[MEMBER]"], flags: ["anyway"], run: onCluster(recover) },
    cutover: { words: ["CLUSTER"], run: onCluster(cutover) },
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

export async function runCommand(parsed: Arguments, contextName: Promise<string>): Promise<number> {
  return matchForm(parsed).run(connect(parsed, await contextName));
}
