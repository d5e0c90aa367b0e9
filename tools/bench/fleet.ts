import { API_VERSION, KIND } from "../../src/api/names.js";
import { Informer } from "../../src/kube/informer.js";
import { api } from "../../test/e2e/support/kube.js";
import { until } from "../lab/until.js";

const PER_NAMESPACE = 10;

export async function makeNamespace(name: string) {
  await api.transport.read({ method: "POST", path: "/api/v1/namespaces", body: { metadata: { name } } });
  // Without a controller manager, nobody else makes the account that every Pod needs.
  const path = `/api/v1/namespaces/${name}/serviceaccounts`;
  await api.transport.read({ method: "POST", path, body: { metadata: { name: "default" } } }).catch((error) => {
    if (error.code !== 409) throw error;
  });
}

export const placeOf = (n: number) => ({ namespace: `fleet-${Math.floor(n / PER_NAMESPACE)}`, name: `etcd-${n}` });

/** Many clusters of three. */
export class Fleet {
  private onChange = () => {};
  private readonly informer = new Informer(api, {
    place: { kind: "EtcdCluster" },
    labelSelector: "",
    groupKey: ({ metadata }) => metadata.name,
    onChange: () => this.onChange(),
    onError: () => undefined,
  });

  static async watch(signal: AbortSignal) {
    const fleet = new Fleet();
    await fleet.informer.start(signal);
    return fleet;
  }

  count = (phase: string) => this.informer.all().filter(({ status }: any) => status?.phase === phase).length;

  /** It keeps so many being created at once. */
  async grow(size: number, atOnce: number, spec: object = {}) {
    for (let n = this.informer.all().length; n < size; n++) {
      await until("a cluster is ready", () => n - this.count("Running") < atOnce, { everyMs: 100 });
      const { namespace, name } = placeOf(n);
      if (n % PER_NAMESPACE === 0) await makeNamespace(namespace);
      await api.create(KIND, { apiVersion: API_VERSION, kind: KIND, metadata: { namespace, name }, spec } as any);
    }
    await until("all are ready", () => this.count("Running") === size);
  }

  /** The milliseconds from a change of the spec until its three Pods have the new label, and status says Ready. */
  async react(n: number) {
    const start = performance.now();
    const spec = { podTemplate: { metadata: { labels: { changed: String(Date.now()) } } } };
    const { generation } = (await api.merge({ kind: "EtcdCluster", ...placeOf(n) }, { spec })).metadata;
    await this.reaches(n, ({ observedGeneration, phase }) => observedGeneration === generation && phase === "Running");
    return performance.now() - start;
  }

  /** One caller at a time. */
  reaches(n: number, test: (status) => boolean) {
    return new Promise<void>((done) => {
      this.onChange = () => void (test(this.informer.group(placeOf(n).name)[0]?.status) && done());
      this.onChange();
    });
  }
}
