import { hostname } from "node:os";
import type { V1Job, V1Pod } from "@kubernetes/client-node";
import { z } from "zod";
import type { KubeApi } from "../kube/api.js";
import { firstTaken } from "../kube/choices.js";
import { KubeError } from "../kube/errors.js";
import { KubeObject } from "../kube/kinds.js";
import { withUserIDs } from "../kube/user-ids.js";
import { jobOf, podOf, type JobOrder, type Size } from "./manifest.js";

const OwnPod = z.object({ spec: z.object({ containers: z.array(z.object({ name: z.string(), image: z.string() })) }) });

/** Makes and deletes the Jobs of backups and restores. */
export class Jobs {
  /** `namespace` is the operator's own. */
  constructor(
    private readonly api: KubeApi,
    private readonly namespace: string,
    private image?: string,
  ) {}

  /** The image that holds the agent: the operator's own, unless a flag names one. */
  async agentImage(): Promise<string> {
    if (!this.image && process.env.KUBERNETES_SERVICE_HOST) {
      const pod = await this.api.get({ kind: "Pod", namespace: this.namespace, name: hostname() });
      const containers = OwnPod.safeParse(pod).data?.spec.containers ?? [];
      this.image = (containers.find(({ name }) => name === "quorate") ?? containers[0])?.image;
    }
    if (this.image) return this.image;
    throw new KubeError(
      0,
      "NoImage",
      "the operator cannot tell its own image, which the Job needs: give it --agent-image",
    );
  }

  /** A Job would only hide that its Pod is refused, so the Pod is tried out first. */
  async start(order: JobOrder): Promise<void> {
    const job = await firstTaken(order.sizes, (size) =>
      withUserIDs((assignsIDs) => this.tryOut(jobOf(order, size, assignsIDs))),
    );
    await this.api.create("Job", job);
  }

  /** A Pod of that order, with no Job around it. */
  async startPod(order: JobOrder): Promise<void> {
    const create = (size: Size, assignsIDs: boolean): Promise<unknown> => {
      const { metadata, spec } = podOf(order, size, assignsIDs);
      return this.api.create("Pod", { metadata: { ...order.metadata, ...metadata }, spec } as V1Pod);
    };
    await firstTaken(order.sizes, (size) => withUserIDs((assignsIDs) => create(size, assignsIDs)));
  }

  delete(namespace: string, name: string, uid: string): Promise<void> {
    return this.api.delete("Job", KubeObject.parse({ metadata: { namespace, name, uid } }));
  }

  private async tryOut(job: V1Job): Promise<V1Job> {
    const { metadata, spec } = job.spec?.template ?? {};
    const pod = { metadata: { ...metadata, namespace: job.metadata?.namespace, name: job.metadata?.name }, spec };
    await this.api.tryOut("Pod", pod);
    return job;
  }
}
