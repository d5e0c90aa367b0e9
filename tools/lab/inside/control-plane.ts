import { generateKeyPairSync, randomBytes } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { API_PORT, DOMAIN, HUB, HUB_HOST, HAS_NODES, SERVICE_RANGE } from "../network.js";
import { daemon, flags, run } from "../shell.js";
import { START_SECONDS, until } from "../until.js";
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";

async function writeCredentials(state: string): Promise<void> {
  const token = randomBytes(16).toString("hex");
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const cluster = {
    server: `https://${HUB_HOST}:${API_PORT}`,
    "tls-server-name": "kubernetes.default.svc",
    "certificate-authority": join(state, "pki/apiserver.crt"),
  };
  const kubeconfig = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "lab",
    clusters: [{ name: "lab", cluster }],
    users: [{ name: "admin", user: { token } }],
    contexts: [{ name: "lab", context: { cluster: "lab", user: "admin" } }],
  };
  await writeFile(join(state, "accounts.key"), privateKey.export({ type: "pkcs1", format: "pem" }));
  await writeFile(join(state, "tokens.csv"), `${token},admin,admin,system:masters\n`);
  await writeFile(join(state, "kubeconfig.inside"), JSON.stringify(kubeconfig));
}

/** Answers and misses are cached for 30 s, as kubeadm sets it. A line in `hosts` overrides a name. */
function corefile(state: string): string {
  return `.:53 {
    bind ${HUB}
    hosts ${join(state, "hosts")} {
      ttl 5
      reload 1s
      fallthrough
    }
    kubernetes ${DOMAIN} in-addr.arpa ip6.arpa {
      kubeconfig ${join(state, "kubeconfig.inside")} lab
      ttl 30
    }
    template ANY ANY svc {
      rcode NXDOMAIN
    }
    cache 30
  }\n`;
}

export interface Machine {
  start(): Promise<unknown>;
  kill(): Promise<unknown>;
}

/** It gives the API server, for those who want to take it away. */
export async function startControlPlane(state: string): Promise<Machine> {
  const start = (program: string, args: string[]): ChildProcess =>
    daemon([program, ...args], join(state, "log", program));
  const [store, key] = ["http://127.0.0.1:12379", join(state, "accounts.key")];
  await writeCredentials(state);
  const address = { "listen-client-urls": store, "advertise-client-urls": store };
  start("etcd", flags({ "data-dir": join(state, "store"), "unsafe-no-fsync": true, ...address }));
  const settings = flags({
    "advertise-address": HUB,
    "authorization-mode": "RBAC",
    "cert-dir": join(state, "pki"),
    "enable-admission-plugins": "OwnerReferencesPermissionEnforcement",
    "etcd-servers": store,
    "kubelet-preferred-address-types": "InternalIP",
    "service-account-issuer": "https://kubernetes.default.svc",
    "service-account-key-file": key,
    "service-account-signing-key-file": key,
    "service-cluster-ip-range": SERVICE_RANGE,
    "token-auth-file": join(state, "tokens.csv"),
  });
  let running: ChildProcess | undefined;
  const apiServer: Machine = {
    start() {
      running ??= start("kube-apiserver", settings);
      return until("the API server is ready", () => run(["kubectl", "get", "--raw=/readyz"]), {
        seconds: START_SECONDS,
      });
    },
    async kill() {
      if (running?.kill("SIGKILL")) await once(running, "exit");
      running = undefined;
    },
  };
  await apiServer.start();
  if (!HAS_NODES) return apiServer;
  const client = { kubeconfig: join(state, "kubeconfig.inside"), "leader-elect": false, "secure-port": 0 };
  start("kube-scheduler", flags(client));
  start(
    "kube-controller-manager",
    flags({
      ...client,
      "node-monitor-grace-period": "25s",
      "root-ca-file": join(state, "pki/apiserver.crt"),
      "service-account-private-key-file": key,
    }),
  );
  await writeFile(join(state, "hosts"), "");
  await writeFile(join(state, "Corefile"), corefile(state));
  start("coredns", ["-conf", join(state, "Corefile")]);
  return apiServer;
}
