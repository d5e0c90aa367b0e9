import { z } from "zod";
import type { KubeApi } from "../../kube/api.js";
import { Informer, type InformerOptions } from "../../kube/informer.js";
import type { KubeObject } from "../../kube/kinds.js";
import type { Node } from "../facts.js";
import { Memo } from "./memo.js";

const Content = z.object({ spec: z.object({ unschedulable: z.boolean().default(false) }).prefault({}) });
const isCordoned = (node: KubeObject | undefined): boolean => Content.parse(node ?? {}).spec.unschedulable;

type Listeners = Pick<InformerOptions, "onError"> & { onCordon: (node: string) => void };

/** The nodes' labels, and whether they are cordoned. An operator that may not read nodes does without both. */
export class Nodes {
  private readonly informer: Informer;
  private readonly lookedUp = new Memo<KubeObject | undefined>(60_000, 60_000);

  constructor(
    private readonly api: KubeApi,
    { onCordon, onError }: Listeners,
  ) {
    this.informer = new Informer(api, {
      place: { kind: "Node" },
      labelSelector: "",
      groupOf: ({ metadata }) => metadata.name,
      // A node's status lists every image that it has.
      trim: (node) => ({ metadata: { ...node.metadata, annotations: {} }, ...Content.parse(node) }),
      onChange: (name, before, after) => isCordoned(after) && !isCordoned(before) && onCordon(name),
      onError,
    });
  }

  watch(signal: AbortSignal): void {
    void this.informer.start(signal);
  }

  async get(name: string): Promise<Node | undefined> {
    const node =
      this.informer.group(name)[0] ?? (await this.lookedUp.get(name, () => this.api.get({ kind: "Node", name })));
    return node && { name, labels: node.metadata.labels, isCordoned: isCordoned(node) };
  }
}
