/** Clusters that quorate did not make, as people have them. */
import { loadAll } from "js-yaml";
import type { ChildProcess } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { MemberClient } from "../../../src/etcd/client.js";
import { kubeletOf } from "../../../tools/lab/faults.js";
import { PAUSE_IMAGE } from "../../../tools/lab/images/catalog.js";
import { NODES, nodeAddress } from "../../../tools/lab/network.js";
import { labSettings } from "../../../tools/lab/settings.js";
import { daemon, flags } from "../../../tools/lab/shell.js";
import { until } from "../../../tools/lab/until.js";
import { ecKey, opensslAuthority, type Authority } from "../../authorities.js";
import { connect } from "../../etcd-client.js";
import type { TestCluster } from "./cluster.js";
import { CONFINED } from "./obstacles.js";
import type { Scenario } from "./scenario.js";

const STOPPABLE = { statefulSetName: "old", serviceName: "old" };

/** A source whose clients use a Service, by default `old`. */
export class Source {
  /** What an EtcdCluster needs to adopt it. */
  spec: any;
  /** Stops a member for good, where quorate may not. */
  stop?: (member: string) => unknown;

  /** `access` has the keys of a client's Secret. */
  constructor(
    private readonly cluster: TestCluster,
    readonly access: Record<string, string | undefined> = {},
    private readonly service = "old",
  ) {
    access.endpoint = `${access["ca.crt"] ? "https" : "http"}://${service}.${cluster.namespace}.svc:2379`;
    this.spec = { tls: { mode: "Disabled" }, adopt: { endpoints: [access.endpoint], ...STOPPABLE } };
  }

  get endpoint() {
    const { "ca.crt": ca, "tls.crt": certificate, "tls.key": key, password } = this.access;
    const name = `${this.service}.${this.cluster.namespace}.svc`;
    const ports = { client: 2379, peer: 2380, metrics: 2381 };
    return { ip: name, name, ports, password, credentials: ca ? { ca, certificate, key } : undefined };
  }

  ask<T>(question: (client: MemberClient) => Promise<T>) {
    return until("the source answers", () => {
      const client = new MemberClient(this.endpoint);
      return question(client).finally(() => client.close());
    });
  }

  members = async () =>
    (await this.ask((client) => client.list(true, 5000))).sort((a, b) => a.name.localeCompare(b.name));
  clusterID = async () => (await this.ask((client) => client.status(5000))).clusterID;

  async started(size = 3) {
    await until(
      "the source has started",
      async () => (await this.members()).filter(({ clientURLs }) => clientURLs?.length).length === size,
    );
    return this;
  }

  /** The caller puts the password into the Secret `old-root`. */
  async enableAuth(password: string) {
    const client = connect(this.endpoint);
    await client.auth.userAdd({ name: "root", password });
    await client.auth.userGrantRole({ user: "root", role: "root" });
    await client.auth.authEnable();
    client.close();
    Object.assign(this.access, { username: "root", password });
    this.spec.adopt.secretName = "old-root";
    this.spec.auth = { enabled: true, takeOver: true, rootPasswordSecretName: "old-root" };
    return this;
  }

  /** Applies the EtcdCluster, with these settings on top of those that the source needs. */
  adopt(adopt: object = {}, more: object = {}) {
    return this.cluster.apply({ ...this.spec, ...more, adopt: { ...this.spec.adopt, ...adopt } });
  }
}

/** Applies the demo's source, with its StatefulSet and its Services changed. */
async function applyStatefulSet(
  cluster: TestCluster,
  change: (set, pod, container, services) => unknown,
  edit = (text: string) => text,
) {
  const [peers, clients, set]: any[] = loadAll(edit(await readFile("tools/demo/source.yaml", "utf8")));
  const pod = set.spec.template.spec;
  change(set, pod, pod.containers[0], [peers, clients]);
  await cluster.kubectl(["apply", "-f", "-"], { apiVersion: "v1", kind: "List", items: [peers, clients, set] });
}

function setVariables(container, values: Record<string, string>) {
  const others = container.env.filter(({ name }) => !(name in values));
  container.env = [...others, ...Object.entries(values).map(([name, value]) => ({ name, value }))];
}

function mountSecret(pod, name: string) {
  pod.volumes = [...(pod.volumes ?? []), { name, secret: { secretName: name } }];
  pod.containers[0].volumeMounts.push({ name, mountPath: `/${name}` });
}

/** With `isQualified`, its members have names that resolve in every namespace. */
export async function plainSource(
  cluster: TestCluster,
  { version = "3.6.17", size = 3, variables = {}, isQualified = false, peerScheme = "http" } = {},
) {
  const domain = isQualified ? `old-peers.${cluster.namespace}.svc` : "old-peers";
  const peers = Array.from({ length: size }, (_, n) => `old-${n}=${peerScheme}://old-${n}.${domain}:2380`);
  await applyStatefulSet(cluster, (set, _, container) => {
    set.spec.replicas = size;
    container.image = container.image.replace(/:v.*/, `:v${version}`);
    setVariables(container, {
      ETCD_INITIAL_CLUSTER: peers.join(),
      ETCD_LISTEN_PEER_URLS: `${peerScheme}://0.0.0.0:2380`,
      ETCD_INITIAL_ADVERTISE_PEER_URLS: `${peerScheme}://$(ETCD_NAME).${domain}:2380`,
      ETCD_ADVERTISE_CLIENT_URLS: `http://$(ETCD_NAME).${domain}:2379`,
      ...variables,
    });
  });
  return new Source(cluster).started(size);
}

/** A root password over HTTP, tokens signed with its own RSA key, a stop hook and a start script. */
export async function chartLikeSource(cluster: TestCluster) {
  const password = "their password";
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs1", format: "pem" });
  await cluster.putSecret("chart", {
    "jwt.pem": String(key),
    "run.sh": await readFile("test/e2e/support/chart-like.sh", "utf8"),
  });
  await cluster.putSecret("old-root", { password });
  const labels = { "app.kubernetes.io/name": "etcd", "app.kubernetes.io/instance": "old" };
  const script = ["/tools/busybox", "sh", "/chart/run.sh"];
  await applyStatefulSet(cluster, (set, pod, container, services) => {
    set.spec.selector.matchLabels = set.spec.template.metadata.labels = labels;
    for (const { spec } of services) spec.selector = labels;
    const tools = { name: "tools", mountPath: "/tools" };
    const copy = ["/bin/busybox", "cp", "/bin/busybox", "/tools"];
    pod.volumes = [{ name: "tools", emptyDir: {} }];
    pod.initContainers = [
      { name: "tools", image: PAUSE_IMAGE, command: copy, volumeMounts: [tools], securityContext: CONFINED },
    ];
    container.volumeMounts.push(tools);
    mountSecret(pod, "chart");
    Object.assign(container, { command: script, lifecycle: { preStop: { exec: { command: [...script, "stop"] } } } });
    setVariables(container, {
      PATH: "/usr/local/bin",
      ETCD_ADVERTISE_CLIENT_URLS: "http://$(ETCD_NAME).old-peers:2379,http://old:2379",
      ETCD_AUTH_TOKEN: "jwt,priv-key=/chart/jwt.pem,sign-method=RS256,ttl=10m",
      ETCDCTL_ENDPOINTS: [0, 1, 2].map((n) => `http://old-${n}.old-peers:2379`).join(),
      ETCDCTL_USER: `root:${password}`,
    });
  });
  return (await new Source(cluster).started()).enableAuth(password);
}

function leafOf(parent: Authority, name: string, hosts: string[] = []) {
  const names = hosts.length > 0 ? [`subjectAltName=${hosts.join()}`] : [];
  return opensslAuthority(name, { parent, key: ecKey("P-256"), extensions: ["basicConstraints=CA:FALSE", ...names] });
}

const tlsSettings = (server: string, peer: string) => ({
  "client-cert-auth": "true",
  "trusted-ca-file": `${server}/ca.crt`,
  "cert-file": `${server}/tls.crt`,
  "key-file": `${server}/tls.key`,
  "peer-client-cert-auth": "true",
  "peer-trusted-ca-file": `${peer}/ca.crt`,
  "peer-cert-file": `${peer}/tls.crt`,
  "peer-key-file": `${peer}/tls.key`,
});

async function sourceWithTLS(cluster: TestCluster, ca: Authority, peerCA: Authority) {
  const source = new Source(cluster, await leafOf(ca, "root"));
  await cluster.putSecret("old-ca", ca);
  await cluster.putSecret("old-peer-ca", peerCA);
  await cluster.putSecret("old-root", source.access as Record<string, string>);
  Object.assign(source.spec.adopt, { secretName: "old-root", peerCASecretName: "old-peer-ca" });
  source.spec.tls = { mode: "Provided", caSecretName: "old-ca", caOverlapSeconds: 2 };
  return source;
}

/** Its peers compare a caller's address with the names in its certificate, as etcd does by default. */
export async function mutualTLSSource(cluster: TestCluster, { size = 3, variables = {} } = {}) {
  const [ca, peerCA] = [await opensslAuthority("clients"), await opensslAuthority("peers")];
  const domain = `old-peers.${cluster.namespace}.svc`;
  const own = [0, 1, 2].map((n) => `DNS:old-${n}.${domain}`);
  await cluster.putSecret("server", await leafOf(ca, "old", [...own, `DNS:old.${cluster.namespace}.svc`]));
  await cluster.putSecret("peer", await leafOf(peerCA, "old", own));
  await applyStatefulSet(
    cluster,
    (set, pod, container) => {
      const peers = Array.from({ length: size }, (_, n) => `old-${n}=https://old-${n}.${domain}:2380`);
      set.spec.replicas = size;
      setVariables(container, { ETCD_INITIAL_CLUSTER: peers.join(), ...variables });
      for (const name of ["server", "peer"]) mountSecret(pod, name);
      container.args = flags(tlsSettings("/server", "/peer"));
    },
    (text) => text.replaceAll("http:", "https:").replaceAll(".old-peers:", `.${domain}:`),
  );
  return (await sourceWithTLS(cluster, ca, peerCA)).started(size);
}

/** As kubeadm makes them: a process on each node, with one CA for all, that cannot resolve `.svc` names. It takes two ports. */
export async function hostSource(s: Scenario, cluster: TestCluster, port: number) {
  const ca = await opensslAuthority("etcd-ca");
  const folder = join(labSettings().state, cluster.namespace);
  const hosts = NODES.map((n) => ({
    name: `node-${n}`,
    ip: nodeAddress(n),
    peerURL: `https://${nodeAddress(n)}:${port + 1}`,
  }));
  const leaf = await leafOf(ca, "host", [...hosts.map(({ ip }) => `IP:${ip}`), `DNS:old.${cluster.namespace}.svc`]);
  await mkdir(folder);
  for (const [name, content] of Object.entries({ ...leaf, "resolv.conf": "nameserver 127.0.0.1\n" }))
    await writeFile(join(folder, name), content);
  const processes = new Map<string, ChildProcess>();
  for (const { name, ip, peerURL } of hosts) {
    const settings = {
      name,
      "data-dir": join(folder, name),
      "listen-client-urls": `https://${ip}:${port}`,
      "advertise-client-urls": `https://${ip}:${port}`,
      "listen-peer-urls": peerURL,
      "initial-advertise-peer-urls": peerURL,
      "initial-cluster": hosts.map((host) => `${host.name}=${host.peerURL}`).join(),
      "initial-cluster-token": cluster.namespace,
      ...tlsSettings(folder, folder),
    };
    const onNode = ["nsenter", `--target=${await kubeletOf(name)}`, "--net", "unshare", "--mount"];
    const script = 'mount --bind "$0" /etc/resolv.conf && exec etcd "$@"';
    const command = [...onNode, "sh", "-c", script, join(folder, "resolv.conf"), ...flags(settings)];
    processes.set(name, daemon(command, join(folder, `${name}.log`)));
    s.finally(() => processes.get(name)?.kill("SIGKILL"));
  }
  const subsets = [{ addresses: hosts.map(({ ip }) => ({ ip })), ports: [{ port }] }];
  const head = { apiVersion: "v1", metadata: { name: "old" } };
  await cluster.kubectl(["create", "-f", "-"], { ...head, kind: "Service", spec: { ports: [{ port: 2379 }] } });
  await cluster.kubectl(["create", "-f", "-"], { ...head, kind: "Endpoints", subsets });
  const source = await sourceWithTLS(cluster, ca, ca);
  Object.assign(source.spec.adopt, {
    endpoints: [`https://${nodeAddress(1)}:${port}`],
    statefulSetName: undefined,
    peerAddress: "ClusterIP",
  });
  source.stop = (member) => processes.get(member)?.kill();
  return source.started();
}

/** Waits for the end of a cutover, and stops each member that status names. */
export async function adopted(cluster: TestCluster, source: Source) {
  const stopped = new Set<string>();
  await cluster.reaches("is adopted", ({ conditions }) => {
    const { reason, message } = conditions.find(({ type }) => type === "Adopted");
    const next = /^Stop (\S+) now/.exec(message)?.[1];
    if (next && !stopped.has(next)) source.stop?.(next);
    stopped.add(next ?? "");
    return reason === "Adopted";
  });
}
