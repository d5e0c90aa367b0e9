/** What people run instead of an operator: the demo's parallel StatefulSet of three, in a namespace of its own. */
import { readFile } from "node:fs/promises";
import { loadAll } from "js-yaml";
import { Informer } from "../../src/kube/informer.js";
import type { Kind } from "../../src/kube/kinds.js";
import { api, kubectl } from "../../test/e2e/support/kube.js";
import type { Scenario } from "../../test/e2e/support/scenario.js";
import { volumeOf } from "../lab/faults.js";
import { flags, run } from "../lab/shell.js";
import { until } from "../lab/until.js";
import { timeUntilServing, type Side } from "./side.js";

const PORTS = { client: 2379, peer: 2380, metrics: 2381 };

export class StatefulSet implements Side {
  private static count = 0;
  private readonly stop = new AbortController();
  private readonly informer: Informer;

  private constructor(readonly namespace: string) {
    this.informer = new Informer(api, {
      place: { kind: "Pod", namespace },
      labelSelector: "app=old",
      groupKey: ({ metadata }) => metadata.name,
      onChange: () => undefined,
      onError: () => undefined,
    });
  }

  /** A handle on one that does not exist yet. Its names are new, so DNS has cached nothing about them. */
  static async handle(s: Scenario) {
    const set = new StatefulSet(await s.makeNamespace(`${s.namespace}-set-${StatefulSet.count++}`));
    await until("Pods can be created", () => set.kubectl(["get", "serviceaccount", "default"]));
    await set.informer.start(set.stop.signal);
    s.finally(() => set.delete().finally(() => set.stop.abort()));
    return set;
  }

  get pods(): any[] {
    return this.informer.all();
  }

  kubectl = (args: string[], input?: object) => kubectl(["-n", this.namespace, ...args], input);
  pod = (member: string) => this.pods.find(({ metadata }) => metadata.name === member);
  get = (kind: Kind, name: string): Promise<any> => api.get({ kind, namespace: this.namespace, name });
  volume = async (member: string) => volumeOf(await this.get("PersistentVolumeClaim", `data-${member}`));
  scale = (replicas: number) => this.kubectl(["scale", "statefulset/old", `--replicas=${replicas}`]);
  ready = () =>
    until("the StatefulSet is ready", () => this.pods.every(({ status }) => status.containerStatuses[0].ready));
  etcdctl = async (args: string[], member?: string) =>
    run(["etcdctl", `--endpoints=${(await this.endpoint(member)).ip}:2379`, "--command-timeout=5m", ...args]);

  async endpoint(member?: string) {
    const ip = member ? this.pod(member).status.podIP : (await this.get("Service", "old")).spec.clusterIP;
    return { ip, name: ip, ports: PORTS };
  }

  /** Returns the seconds that it took. `options` are etcd's flags, as in an EtcdCluster. */
  async create({ storageClassName = "local", options = {} } = {}) {
    // `wipe` looks for the flag `--name`, and for the folder `data` on the volume.
    const text = (await readFile("tools/demo/source.yaml", "utf8"))
      .replaceAll("ETCD_NAME", "NAME")
      .replace("/data/etcd", "/data/data");
    const items: any[] = loadAll(text);
    const { template, volumeClaimTemplates } = items[2].spec;
    const [container] = template.spec.containers;
    volumeClaimTemplates[0].spec.storageClassName = storageClassName;
    // With the demo's TCP probe, a rolling update would stop a member while the last one still loads its data.
    container.readinessProbe = { httpGet: { path: "/readyz", port: PORTS.client }, periodSeconds: 1 };
    container.args = flags({ name: "$(NAME)", ...options });
    return timeUntilServing(this, 3, () =>
      this.kubectl(["create", "-f", "-"], { apiVersion: "v1", kind: "List", items }),
    );
  }

  async delete() {
    await this.kubectl(["delete", "statefulsets", "--all"]);
    await until("the StatefulSet's Pods are gone", () => this.pods.length === 0);
  }
}
