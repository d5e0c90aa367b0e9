import { parseArgs } from "node:util";
import { z } from "zod";
import { errorMessage } from "../kube/errors.js";
import { parseSelector, type Selector } from "../kube/selector.js";

export const HELP = `quorate keeps the membership of etcd clusters right. It runs in a Pod, or from KUBECONFIG.

  --namespaces=A,B              Watch only these namespaces (default: all).
  --selector=LABELS             Act only on the clusters whose labels match, as with kubectl -l (default: all).
  --leader-elect                Act only while holding a Lease in the operator's namespace.
  --lease-name=NAME             The name of that Lease, one for each selector. It implies --leader-elect (default: quorate).
  --max-concurrent-rollouts=N   Let at most N clusters roll out at once (default: 0, no limit).
  --idle-checks-per-second=N    Look at all the members of at most N idle clusters a second (default: 6).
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
  selector: z
    .string()
    .max(1000, "must have at most 1000 characters")
    .default("")
    .transform((text, context) => {
      try {
        return parseSelector(text);
      } catch (error) {
        context.addIssue(errorMessage(error));
        return z.NEVER;
      }
    }),
  "leader-elect": z.boolean().default(false),
  "lease-name": z
    .string()
    .regex(new RegExp(`^${LABEL}$`), "must be at most 63 lowercase letters, digits and hyphens")
    .optional(),
  "max-concurrent-rollouts": z
    .string()
    .regex(/^\d{1,6}$/, "must be a whole number, 0 or more")
    .default("0"),
  "idle-checks-per-second": z
    .string()
    .regex(/^(?=.*[1-9])\d{1,6}(\.\d{1,4})?$/, "must be a number above 0, such as 6 or 0.5")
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
  selector: Selector;
  leaderElect: boolean;
  leaseName: string;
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
    selector: flags.selector,
    leaderElect: flags["leader-elect"] || flags["lease-name"] !== undefined,
    leaseName: flags["lease-name"] ?? "quorate",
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
