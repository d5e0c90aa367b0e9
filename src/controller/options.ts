import { parseArgs } from "node:util";
import { z } from "zod";

export const HELP = `quorate keeps the membership of etcd clusters right. It runs in a Pod, or from KUBECONFIG.

  --namespaces=A,B              Watch only these namespaces (default: all).
  --leader-elect                Act only while holding the Lease "quorate" in the operator's namespace.
  --max-concurrent-rollouts=N   Let at most N clusters roll out at once (default: 0, no limit).
  --idle-checks-per-second=N    Ask etcd how it is for at most N idle clusters a second (default: 6).
  --cluster-domain=DOMAIN       The DNS domain to put into certificates (default: cluster.local).
  --agent-image=IMAGE           quorate's image, for backups and restores (default: that of the operator's Pod).
  --http-port=PORT              Serve /metrics, /healthz and /readyz (default: nothing is served).
  --pod-monitor-labels=K=V,...  Labels for the members' PodMonitors, so that your Prometheus selects them.
  --log-level=LEVEL             debug, info, warn or error (default: info).
  --help                        Print this.
`;

const LABEL = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?";
const Flags = z.object({
  namespaces: z
    .string()
    .regex(new RegExp(`^${LABEL}(, *${LABEL})*$`), "must be names of namespaces, with commas between")
    .optional(),
  "leader-elect": z.boolean().default(false),
  "max-concurrent-rollouts": z
    .string()
    .regex(/^\d{1,6}$/, "must be a whole number, 0 or more")
    .default("0"),
  "idle-checks-per-second": z
    .string()
    .regex(/^[1-9]\d{0,5}$/, "must be a whole number, 1 or more")
    .default("6"),
  "cluster-domain": z
    .string()
    .regex(new RegExp(`^${LABEL}(\\.${LABEL})*$`), "must be a DNS name")
    .default("cluster.local"),
  "agent-image": z.string().regex(/^\S+$/, "must be the name of an image").optional(),
  "http-port": z.coerce
    .number("must be a port")
    .int()
    .min(1, "must be a port")
    .max(65_535, "must be a port")
    .optional(),
  "pod-monitor-labels": z
    .string()
    .regex(/^([\w./-]+=[\w.-]*(,|$))*$/, "must be like release=prometheus,team=a")
    .default(""),
  "log-level": z.enum(["debug", "info", "warn", "error"], "must be debug, info, warn or error").default("info"),
  help: z.boolean().default(false),
});

export interface Options {
  namespaces?: string[];
  leaderElect: boolean;
  maxConcurrentRollouts: number;
  idleChecksPerSecond: number;
  clusterDomain: string;
  agentImage?: string;
  httpPort?: number;
  monitorLabels: Record<string, string>;
  logLevel: string;
  help: boolean;
}

export function parseOptions(args: string[]): Options {
  const isSwitch = (flag: string): boolean => flag === "help" || flag === "leader-elect";
  const options = Object.keys(Flags.shape).map(
    (flag) => [flag, { type: isSwitch(flag) ? "boolean" : "string" }] as const,
  );
  const parsed = Flags.safeParse(parseArgs({ args, options: Object.fromEntries(options) }).values);
  if (!parsed.success)
    throw new Error(parsed.error.issues.map(({ path, message }) => `--${path.join()} ${message}`).join("\n"));
  const flags = parsed.data;
  return {
    namespaces: flags.namespaces ? [...new Set(flags.namespaces.split(/, */))] : undefined,
    leaderElect: flags["leader-elect"],
    maxConcurrentRollouts: Number(flags["max-concurrent-rollouts"]),
    idleChecksPerSecond: Number(flags["idle-checks-per-second"]),
    clusterDomain: flags["cluster-domain"],
    agentImage: flags["agent-image"],
    httpPort: flags["http-port"],
    monitorLabels: Object.fromEntries(
      [...flags["pod-monitor-labels"].matchAll(/([^=,]+)=([^,]*)/g)].map(([, key = "", value = ""]) => [key, value]),
    ),
    logLevel: flags["log-level"],
    help: flags.help,
  };
}
