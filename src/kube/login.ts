/**
 * Where the API server is, and who we are to it. Loading the client library doubles the operator's memory and its
 * time to start, so a Pod's own account and a plain kubeconfig are read here. All else is left to the library.
 */
import { existsSync, readFileSync } from "node:fs";
import type { RequestOptions } from "node:https";
import { isIPv6 } from "node:net";
import { delimiter, join } from "node:path";
import { z } from "zod";
import { currentIn, type Current } from "./kubeconfig.js";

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

const decoded = (data: string | undefined): Buffer | undefined => (data ? Buffer.from(data, "base64") : undefined);

function signWith(options: RequestOptions, tls: RequestOptions, token: string | undefined): void {
  Object.assign(
    options,
    tls,
    token && { headers: Object.assign({ Authorization: `Bearer ${token}` }, options.headers) },
  );
}

/** A file that is read again now and then, since what it holds is renewed. */
function renewed(path: string): () => string {
  let known = { at: -Infinity, content: "" };
  return () => {
    if (Date.now() - known.at > TOKEN_MS) known = { at: Date.now(), content: readFileSync(path, "utf8").trim() };
    return known.content;
  };
}

function podLogin({ KUBERNETES_SERVICE_HOST: host = "", KUBERNETES_SERVICE_PORT: port }: Env, folder: string): Login {
  const [ca, token] = [renewed(join(folder, "ca.crt")), renewed(join(folder, "token"))];
  return {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    namespace: readFileSync(join(folder, "namespace"), "utf8").trim(),
    sign: (options) => signWith(options, { ca: ca() }, token()),
  };
}

function plainSigner(current: Current): Login["sign"] | undefined {
  const [cluster, user] = [PlainCluster.safeParse(current.cluster).data, PlainUser.safeParse(current.user).data];
  if (!cluster || !user) return undefined;
  const caFile = cluster["certificate-authority"];
  const tls = {
    ca: caFile ? readFileSync(caFile) : decoded(cluster["certificate-authority-data"]),
    cert: decoded(user["client-certificate-data"]),
    key: decoded(user["client-key-data"]),
    servername: cluster["tls-server-name"],
    rejectUnauthorized: !cluster["insecure-skip-tls-verify"],
  };
  return (options) => signWith(options, tls, user.token);
}

async function librarySigner({ cluster, user }: Current): Promise<Login["sign"]> {
  const { KubeConfig } = await import("@kubernetes/client-node");
  const [config, name] = [new KubeConfig(), "current"];
  const contexts = [{ name, context: { cluster: name, user: name } }];
  config.loadFromString(
    JSON.stringify({ "current-context": name, contexts, clusters: [{ name, cluster }], users: [{ name, user }] }),
  );
  return (options) => config.applyToHTTPSOptions(options);
}

async function configLogin({ cluster, user: given, namespace }: Current): Promise<Login> {
  // A server without TLS, such as `kubectl proxy`, is sent no credentials unless the kubeconfig waives verification.
  const isExposed = cluster.server.startsWith("http:") && !cluster["insecure-skip-tls-verify"];
  // The client library does not know the field tokenFile, which outranks token.
  const { tokenFile, ...user }: Current["user"] = isExposed ? {} : given;
  const token = tokenFile && typeof tokenFile === "string" ? renewed(tokenFile) : undefined;
  const current = { cluster, user: token ? { ...user, token: undefined } : user, namespace };
  const sign = plainSigner(current) ?? (await librarySigner(current));
  return {
    server: cluster.server,
    namespace,
    isProxied: Boolean(cluster["proxy-url"]),
    sign(options) {
      signWith(options, {}, token?.());
      return sign(options);
    },
  };
}

type Env = Record<string, string | undefined>;

/** In kubectl's order: the files of KUBECONFIG or else the one in the home folder, then the Pod's own account. */
export async function findLogin(env: Env = process.env, account = ACCOUNT): Promise<Login> {
  const home = env.HOME ?? env.USERPROFILE;
  const inHome = home ? [join(home, ".kube/config")] : [];
  const current = await currentIn(env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : inHome);
  if (current) return configLogin(current);
  if (env.KUBERNETES_SERVICE_HOST && existsSync(join(account, "token"))) return podLogin(env, account);
  throw new Error("No kubeconfig has a current context, and there is no service account of a Pod.");
}
