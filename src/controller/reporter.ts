import type { Logger } from "pino";
import { digest } from "../api/digest.js";
import { ANNOTATIONS, API_VERSION, KIND } from "../api/names.js";
import { EVENTS } from "../api/reasons.js";
import { tidyMessage } from "../cluster/conditions.js";
import { specMetadata } from "../cluster/objects/metadata.js";
import { readCluster } from "../cluster/observe/cluster.js";
import type { ClusterEvent } from "../plan/step.js";
import { objectRef, type KubeApi } from "../kube/api.js";
import { hasCode, errorMessage } from "../kube/errors.js";
import { recordEvent } from "../kube/events.js";
import type { KubeObject } from "../kube/kinds.js";

/** Writes a cluster's status and events. */
export class Reporter {
  private lastEvents = Promise.resolve();

  constructor(
    private readonly api: KubeApi,
    private readonly log: Logger,
  ) {}

  /** Writes the status if it differs from the stored one. */
  async status(cluster: KubeObject, status: object): Promise<void> {
    if (digest(status) === digest(cluster.status ?? {})) return;
    try {
      await this.api.setStatus(objectRef("EtcdCluster", cluster), cluster.metadata.uid, status);
    } catch (error) {
      if (!hasCode(error, 404)) throw error;
    }
  }

  /** Events are written in order, even if their steps overlap. One that cannot be written is only logged. */
  events(cluster: KubeObject, events: ClusterEvent[]): Promise<void> {
    if (events.length === 0) return Promise.resolve();
    this.lastEvents = this.lastEvents
      .then(() => this.writeEvents(cluster, events))
      .catch((error: unknown) => this.log.warn(`Cannot write the event: ${errorMessage(error)}`));
    return this.lastEvents;
  }

  private async writeEvents(cluster: KubeObject, events: ClusterEvent[]): Promise<void> {
    const { namespace, name, uid } = cluster.metadata;
    for (const { reason, message, series = message, request } of events) {
      const about = { apiVersion: API_VERSION, kind: KIND, namespace, name, uid };
      const { labels, annotations } = specMetadata(readCluster(cluster));
      const event = {
        name: `${name}.${digest([uid, reason, series])}`,
        type: EVENTS[reason],
        reason,
        message: tidyMessage(message),
        about,
        labels,
        annotations: { ...annotations, ...(request && { [ANNOTATIONS.request]: request }) },
      };
      this.log[event.type === "Warning" ? "warn" : "info"]({ reason }, event.message);
      await recordEvent(this.api, event).catch((error: unknown) =>
        this.log.warn(`Cannot write the event: ${errorMessage(error)}`),
      );
    }
  }
}
