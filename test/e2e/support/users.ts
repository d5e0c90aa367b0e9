import type { Endpoint } from "../../../src/etcd/endpoint.js";
import { secretValues } from "../../../src/kube/secret.js";
import { until } from "../../../tools/lab/until.js";
import { conditionIn, type TestCluster } from "./cluster.js";
import { api, kubectl } from "./kube.js";

export const DENIED = "permission denied";

/** The `auth` of a cluster that gives each of these namespaces its own prefix. */
export const granting = (...namespaces: string[]) => ({
  enabled: true,
  grants: [{ namespaces, prefix: "/teams/$(namespace)/" }],
});

/** One EtcdUser of a cluster. */
export class TestUser {
  constructor(
    readonly cluster: TestCluster,
    readonly namespace: string,
    readonly name = "app",
  ) {}

  /** A key under the prefix of `granting`. */
  key = (rest = "key") => `/teams/${this.namespace}/${rest}`;
  kubectl = (args: string[], input?: object) => kubectl(["-n", this.namespace, ...args], input);
  get = (): Promise<any> => api.get({ kind: "EtcdUser", namespace: this.namespace, name: this.name });
  secret = (name = `${this.name}-etcd`): Promise<any> => api.get({ kind: "Secret", namespace: this.namespace, name });
  delete = () => this.kubectl(["delete", "etcduser", this.name]);
  apply = (spec = {}) => this.kubectl(["apply", "-f", "-"], this.manifest(spec));

  manifest(spec = {}) {
    const cluster = { name: this.cluster.name, namespace: this.cluster.namespace };
    const metadata = { name: this.name, namespace: this.namespace };
    return { apiVersion: "etcd.quorate.dev/v1alpha1", kind: "EtcdUser", metadata, spec: { cluster, ...spec } };
  }

  /** Waits until `Ready` has that reason for the spec as it is now, and returns the status. */
  has(reason: string, words = /./) {
    return until(`${this.namespace}/${this.name} has ${reason} with ${words}`, async () => {
      const { metadata, status } = await this.get();
      const ready = conditionIn(status, "Ready");
      if (ready?.observedGeneration === metadata.generation && ready.reason === reason && words.test(ready.message))
        return status;
      throw new Error(JSON.stringify(status));
    });
  }

  /** Applies it, and returns its credentials once it is ready. */
  async create(spec = {}) {
    await this.apply(spec);
    await this.has("UserReady");
    return this.endpoint();
  }

  /** The client Service, with what the Secret has now. */
  async endpoint(): Promise<Endpoint> {
    const { status } = await this.get();
    const content = secretValues(await this.secret(status.binding.name));
    const { "ca.crt": ca = "", "tls.crt": certificate = "", "tls.key": key = "", host = "" } = content;
    const { ip, ports } = await this.cluster.endpoint();
    return { ip, ports, name: host, credentials: { ca, certificate, key } };
  }

  /** A connection that kube-proxy has sent to a Pod that is gone would hang for two minutes. */
  put = (endpoint: Endpoint, key = this.key()) =>
    this.cluster.use(
      (client) =>
        client
          .put(key)
          .value("x")
          .options({ deadline: Date.now() + 15_000 })
          .exec(),
      endpoint,
    );
  read = (endpoint: Endpoint, key = this.key()) => this.cluster.use((client) => client.get(key).string(), endpoint);

  /** A Service needs a moment to reach a new member, and a write can fail while users are being changed. */
  canWrite = (endpoint: Endpoint, key = this.key()) => until(`${key} can be written`, () => this.put(endpoint, key));

  isDenied(endpoint: Endpoint, key = this.key()) {
    const attempt = () =>
      this.put(endpoint, key).then(
        () => false,
        ({ message }) => message.includes(DENIED),
      );
    return until(`${key} is denied`, attempt);
  }
}

/** It changes with every change to a user or a role, which ends every password client's token. */
export const authRevision = async (cluster: TestCluster) =>
  (await cluster.use((client) => client.auth.authStatus())).authRevision;
