/**
 * Where the API server is, and who we are to it. Loading the client library doubles the operator's memory and its
 * time to start, so a Pod's own account and a plain kubeconfig are read here. All else is left to the library.
 */
import { existsSync, readFileSync } from "node:fs";
import type { RequestOptions } from "node:https";
import { isIPv6 } from "node:net";
import { delimiter, dirname, join, resolve } from "node:path";
import { z } from "zod";

export interface Login {
  server: string;
  namespace: string;
  /** Then `sign` sets the agent too. */
  isProxied?: boolean;
  sign: (options: RequestOptions) => Promise<void> | void;
}

const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
/** The kubelet renews a token long before it ends. */
const TOKEN_MS = 60_000;

const text = z.string().optional();
const PlainCluster = z.strictObject({
  server: z.string(),
  "certificate-authority": text,
  "certificate-authority-data": text,
  "insecure-skip-tls-verify": z.boolean().default(false),
  "tls-server-name": text,
  extensions: z.unknown().optional(),
});
const PlainUser = z.strictObject({ token: text, "client-certificate-data": text, "client-key-data": text });
const Context = z.object({ cluster: z.string(), user: z.string(), namespace: z.string().default("default") });
const Named = z.array(z.looseObject({ name: z.string() }));
const Config = z.object({ "current-context": z.string(), contexts: Named, clusters: Named, users: Named });

const decoded = (data: string | undefined): Buffer | undefined => (data ? Buffer.from(data, "base64") : undefined);

function signWith(options: RequestOptions, tls: RequestOptions, token: string | undefined): void {
  Object.assign(
    options,
    tls,
    token && { headers: Object.assign({ Authorization: `Bearer ${token}` }, options.headers) },
  );
}

function podLogin({ KUBERNETES_SERVICE_HOST: host = "", KUBERNETES_SERVICE_PORT: port }: Env, folder: string): Login {
  const read = (name: string): string => readFileSync(join(folder, name), "utf8").trim();
  let known = { at: -Infinity, ca: "", token: "" };
  return {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    namespace: read("namespace"),
    sign(options) {
      if (Date.now() - known.at > TOKEN_MS) known = { at: Date.now(), ca: read("ca.crt"), token: read("token") };
      signWith(options, { ca: known.ca }, known.token);
    },
  };
}

async function plainLogin(file: string): Promise<Login | undefined> {
  const { load } = await import("js-yaml");
  const config = Config.safeParse(load(readFileSync(file, "utf8"))).data;
  const entry = (list: "contexts" | "clusters" | "users", name?: string): Record<string, unknown> | undefined =>
    config?.[list].find((each) => each.name === name);
  const context = Context.safeParse(entry("contexts", config?.["current-context"])?.context).data;
  if (!context) return undefined;
  const cluster = PlainCluster.safeParse(entry("clusters", context.cluster)?.cluster).data;
  const user = PlainUser.safeParse(entry("users", context.user)?.user).data;
  if (!cluster || !user || !(cluster.server.startsWith("https:") || cluster["insecure-skip-tls-verify"]))
    return undefined;
  const caFile = cluster["certificate-authority"];
  const tls = {
    ca: caFile ? readFileSync(resolve(dirname(file), caFile)) : decoded(cluster["certificate-authority-data"]),
    cert: decoded(user["client-certificate-data"]),
    key: decoded(user["client-key-data"]),
    servername: cluster["tls-server-name"],
    rejectUnauthorized: !cluster["insecure-skip-tls-verify"],
  };
  return {
    server: cluster.server,
    namespace: context.namespace,
    sign: (options) => signWith(options, tls, user.token),
  };
}

async function libraryLogin(): Promise<Login> {
  const { KubeConfig } = await import("@kubernetes/client-node");
  const config = new KubeConfig();
  config.loadFromDefault();
  const cluster = config.getCurrentCluster();
  if (!cluster) throw new Error("The kubeconfig has no current context, or that names no cluster.");
  return {
    server: cluster.server,
    namespace: config.getContextObject(config.getCurrentContext())?.namespace ?? "default",
    isProxied: Boolean(cluster.proxyUrl),
    sign: (options) => config.applyToHTTPSOptions(options),
  };
}

type Env = Record<string, string | undefined>;

/** In kubectl's order: KUBECONFIG, the file in the home folder, the Pod's own account. */
export async function findLogin(env: Env = process.env, account = ACCOUNT): Promise<Login> {
  const inHome = env.HOME ? [join(env.HOME, ".kube/config")].filter(existsSync) : [];
  const [file, ...more] = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter).filter(Boolean) : inHome;
  if (!file && env.KUBERNETES_SERVICE_HOST && existsSync(join(account, "token"))) return podLogin(env, account);
  return (file && more.length === 0 && (await plainLogin(file))) || libraryLogin();
}
