import type { Logger } from "pino";
import { digest } from "../api/digest.js";
import { ANNOTATIONS, API_VERSION, KIND } from "../api/names.js";
import { EVENTS } from "../api/reasons.js";
import { tidy } from "../cluster/conditions.js";
import { userMetadataOf } from "../cluster/objects/metadata.js";
import { readCluster } from "../cluster/observe/cluster.js";
import type { ClusterEvent } from "../plan/step.js";
import { placeOf, type KubeApi } from "../kube/api.js";
import { hasCode, messageOf } from "../kube/errors.js";
import { recordEvent } from "../kube/events.js";
import type { KubeObject } from "../kube/kinds.js";

/** Tells people what happens to a cluster. */
export class Reporter {
  constructor(
    private readonly api: KubeApi,
    private readonly log: Logger,
  ) {}

  /** Writes the status if it differs from the stored one. */
  async status(cluster: KubeObject, status: object): Promise<void> {
    if (digest(status) === digest(cluster.status ?? {})) return;
    try {
      await this.api.setStatus(placeOf("EtcdCluster", cluster), cluster.metadata.uid, status);
    } catch (error) {
      if (!hasCode(error, 404)) throw error;
    }
  }

  /** An event that cannot be written is logged, and holds nothing up. */
  async events(cluster: KubeObject, events: ClusterEvent[]): Promise<void> {
    const { namespace, name, uid } = cluster.metadata;
    for (const { reason, message, series = message, request } of events) {
      const about = { apiVersion: API_VERSION, kind: KIND, namespace, name, uid };
      const { labels, annotations } = userMetadataOf(readCluster(cluster));
      const event = {
        name: `${name}.${digest([uid, reason, series])}`,
        type: EVENTS[reason],
        reason,
        message: tidy(message),
        about,
        labels,
        annotations: { ...annotations, ...(request && { [ANNOTATIONS.request]: request }) },
      };
      this.log[event.type === "Warning" ? "warn" : "info"]({ reason }, event.message);
      await recordEvent(this.api, event).catch((error: unknown) =>
        this.log.warn(`Cannot write the event: ${messageOf(error)}`),
      );
    }
  }
}
