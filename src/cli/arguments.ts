import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";

export const HELP = `kubectl quorate manages EtcdClusters. It needs only kubectl and the API server.

  status [CLUSTER] [-A] [--watch]          Members, what is wrong, which requests wait, and what to type.
  etcdctl CLUSTER -- ARGUMENTS             Run etcdctl as root, in a Pod that lasts as long as the command.
  credentials CLUSTER [USER] [--dir=DIR]   Write the certificates to a folder, and print etcdctl's variables.
  promote CLUSTER                          Promote the canary now.
  retry CLUSTER                            Retry a rollout that was rolled back.
  replace CLUSTER MEMBER                   Replace a member, and delete its volume. It asks first.
  replace CLUSTER --cancel                 Keep that member after all, if it has not left yet.
  restart CLUSTER                          Restart the members one at a time. It asks first.
  pause CLUSTER                            Make quorate change nothing.
  resume CLUSTER                           End the pause. It lists the requests that wait, and asks if one loses data.
  backup CLUSTER [--wait]                  Create an EtcdBackup now.
  backups CLUSTER                          List what can be restored.
  history CLUSTER [--prefix=P] [--since=1d] [--identity=FILE]
                                           List the shipped changes without their values, and the spans that this covers.
  restore CLUSTER (--backup=NAME | --time=T | --revision=N | --latest) [--cluster-id=ID] [--identity-secret=NAME]
                                           Restore the cluster in place. It says what is lost, and asks first.
  recover CLUSTER [MEMBER] [--anyway]      After lost quorum, create a new cluster from one member. It asks first.
                                           --anyway allows a member with less data than another.
  cutover CLUSTER                          Let the members of an adopted etcd leave. It asks first.
  report CLUSTER                           Print what a bug report needs, without secrets.

  -o json    Print JSON.
  -y, --yes  Do not ask.

kubectl's own flags work too, such as -n, --context, --kubeconfig and --as. They go after "quorate".
`;

/** An error in the command line. */
export class UsageError extends Error {}

const KUBECTL_FLAGS = [
  ...["as", "as-group", "as-uid", "cache-dir", "certificate-authority", "client-certificate", "client-key", "cluster"],
  ...["context", "kubeconfig", "namespace", "request-timeout", "server", "tls-server-name", "token", "user", "v"],
];
const SHORT: Record<string, string> = { namespace: "n", server: "s", v: "v" };

const VALUED = [
  "dir",
  "backup",
  "time",
  "revision",
  "cluster-id",
  "identity-secret",
  "prefix",
  "since",
  "identity",
] as const;

const OPTIONS = {
  ...Object.fromEntries(
    KUBECTL_FLAGS.map((name) => [name, { type: "string", ...(SHORT[name] && { short: SHORT[name] }) } as const]),
  ),
  "insecure-skip-tls-verify": { type: "boolean" },
  "all-namespaces": { type: "boolean", short: "A" },
  output: { type: "string", short: "o" },
  watch: { type: "boolean", short: "w" },
  anyway: { type: "boolean" },
  cancel: { type: "boolean" },
  wait: { type: "boolean" },
  yes: { type: "boolean", short: "y" },
  ...Object.fromEntries(VALUED.map((name) => [name, { type: "string" } as const])),
  latest: { type: "boolean" },
  help: { type: "boolean", short: "h" },
} as const;

const SWITCHES = Object.entries(OPTIONS).flatMap(([name, { type }]) => (type === "boolean" ? `--${name}` : []));

export interface Arguments {
  words: string[];
  /** The arguments after `--`. */
  rest: string[];
  kubectlFlags: string[];
  /** The names of the plugin's own flags that were given. */
  flags: string[];
  isJSON: boolean;
  values: Partial<Record<(typeof VALUED)[number], string>>;
}

/** The value of one of `kubectlFlags`. */
export const flagValue = (flags: string[], name: string): string | undefined =>
  flags.findLast((flag) => flag.startsWith(`--${name}=`))?.slice(name.length + 3);

function tokenize(args: string[]): NonNullable<ReturnType<typeof parseArgs>["tokens"]> {
  try {
    // kubectl also accepts -n=name and --insecure-skip-tls-verify=true.
    const plain = args.map((arg) => SWITCHES.find((flag) => arg === `${flag}=true`) ?? arg.replace(/^(-[a-z])=/, "$1"));
    return parseArgs({ args: plain, options: OPTIONS, allowPositionals: true, tokens: true }).tokens;
  } catch (error) {
    throw new UsageError((error as Error).message.replace(/\. .*/s, ""));
  }
}

/**
 * Whether Node.js has replaced bytes that are not UTF-8. Only on Linux can that be told from a typed replacement
 * character.
 */
function hasInvalidUTF8(args: string[]): boolean {
  if (!args.some((arg) => arg.includes("\uFFFD"))) return false;
  return process.platform !== "linux" || !isUtf8(readFileSync("/proc/self/cmdline"));
}

export function parseArguments(args: string[]): Arguments {
  if (hasInvalidUTF8(args))
    throw new UsageError(
      'An argument is not UTF-8, and would be changed on its way. Pipe such a value to "etcdctl put", and write such a key with \\x escapes in "etcdctl txn".',
    );
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const tokens = tokenize(args.slice(0, end));
  const options = tokens.filter((token) => token.kind === "option");
  const isKubectls = ({ name }: { name: string }): boolean =>
    KUBECTL_FLAGS.includes(name) || name === "insecure-skip-tls-verify";
  const optionValue = (name: string): string | undefined => options.findLast((option) => option.name === name)?.value;
  const output = optionValue("output");
  if (output !== undefined && output !== "json") throw new UsageError(`-o takes only json, not ${output}`);
  return {
    words: tokens.flatMap((token) => (token.kind === "positional" ? token.value : [])),
    rest: args.slice(end + 1),
    kubectlFlags: options
      .filter(isKubectls)
      .map(({ name, value }) => (value === undefined ? `--${name}` : `--${name}=${value}`)),
    flags: options.filter((option) => !isKubectls(option) && option.name !== "output").map(({ name }) => name),
    isJSON: output === "json",
    values: Object.fromEntries(VALUED.map((name) => [name, optionValue(name)])),
  };
}
