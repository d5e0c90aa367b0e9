import { API_VERSION, GROUP, KIND } from "../../src/api/names.js";
import type { TestCluster } from "../../test/e2e/support/cluster.js";
import { api } from "../../test/e2e/support/kube.js";

/** Whoever does the work. Each method may return before that work is done: the clock is stopped by what clients see. */
export interface Contender {
  create(spec: object): Promise<unknown>;
  grow(replicas: number): Promise<unknown>;
  shrink(replicas: number): Promise<unknown>;
  replace(lost: string): Promise<unknown>;
  restart(): Promise<unknown>;
  close(): void;
}

export function createCluster(namespace: string, name: string, spec: object) {
  return api.create("EtcdCluster", { apiVersion: API_VERSION, kind: KIND, metadata: { namespace, name }, spec } as any);
}

/** Leaves it all to the operator. It does without kubectl, whose start the floor does not pay for either. */
export class Operated implements Contender {
  constructor(private readonly seen: TestCluster) {}

  create = (spec: object) => createCluster(this.seen.namespace, this.seen.name, spec);
  grow = (replicas: number) => this.change({ spec: { replicas } });
  shrink = this.grow;
  replace = () => Promise.resolve();
  restart = () => this.change({ metadata: { annotations: { [`${GROUP}/restart`]: String(Date.now()) } } });
  close = () => undefined;

  private change(patch: object) {
    return api.merge({ kind: "EtcdCluster", namespace: this.seen.namespace, name: this.seen.name }, patch);
  }
}
