/** Finds the API server's address, and the credentials for it. */
import { existsSync } from "node:fs";
import type { RequestOptions } from "node:https";
import { delimiter, join } from "node:path";
import { KubeConfig } from "@kubernetes/client-node";
import { resolveCurrentContext, type Current } from "./kubeconfig.js";

export interface Login {
  server: string;
  namespace: string;
  /** If true, requests must use the agent that `sign` sets. */
  isProxied?: boolean;
  sign: (options: RequestOptions) => Promise<void> | void;
}

const TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount/token";

function toKubeconfig({ cluster, user: given, namespace }: Current): string {
  // A server without TLS, such as `kubectl proxy`, gets no credentials unless the kubeconfig disables verification.
  const isExposed = cluster.server.startsWith("http:") && !cluster["insecure-skip-tls-verify"];
  // The library rereads a rotated token file only if that is configured as an auth provider. The file overrides
  // `token`.
  const { tokenFile, ...plain }: Current["user"] = isExposed ? {} : given;
  const user = tokenFile
    ? { ...plain, token: undefined, "auth-provider": { name: "tokenFile", config: { tokenFile } } }
    : plain;
  const name = "current";
  return JSON.stringify({
    "current-context": name,
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    clusters: [{ name, cluster: isExposed ? { ...cluster, "insecure-skip-tls-verify": true } : cluster }],
    users: [{ name, user }],
  });
}

/** Searches in kubectl's order: the files in KUBECONFIG or else ~/.kube/config, then the Pod's service account. */
export function findLogin(root = ""): Login {
  const { env } = process;
  const config = new KubeConfig();
  const home = env.HOME ?? env.USERPROFILE;
  const inHome = home ? [join(home, ".kube/config")] : [];
  const current = resolveCurrentContext(env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : inHome);
  if (current) config.loadFromString(toKubeconfig(current));
  else if (env.KUBERNETES_SERVICE_HOST && existsSync(root + TOKEN_PATH)) config.loadFromCluster(root);
  else throw new Error("No kubeconfig has a current context, and there is no service account of a Pod.");
  const { server = "", proxyUrl } = config.getCurrentCluster() ?? {};
  return {
    server,
    namespace: config.getContextObject(config.getCurrentContext())?.namespace?.trim() ?? "default",
    isProxied: Boolean(proxyUrl),
    async sign(options) {
      await config.applyToHTTPSOptions(options);
      // A token file may end with a line break, which is not allowed in a header.
      const headers = options.headers as Record<string, string | undefined>;
      headers.Authorization &&= headers.Authorization.trim();
    },
  };
}
