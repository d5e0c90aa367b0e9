import { z } from "zod";
import type { KubeApi } from "./api.js";
import { hasCode } from "./errors.js";

export interface EventRecord {
  /** Events with the same name are merged into one, with a count. */
  name: string;
  type: "Normal" | "Warning";
  reason: string;
  message: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  about: { apiVersion: string; kind: string; namespace: string; name: string; uid: string };
}

const Event = z.object({
  metadata: z.object({ resourceVersion: z.string() }),
  type: z.string().default("Normal"),
  reason: z.string().default(""),
  message: z.string().default(""),
  count: z.number().default(1),
});
export type Event = z.infer<typeof Event>;

export async function recordEvent(api: KubeApi, record: EventRecord): Promise<void> {
  const { name, about, labels, annotations, ...content } = record;
  const now = new Date().toISOString();
  const { namespace } = about;
  const source = { component: "quorate" };
  const event = {
    metadata: { namespace, name, labels, annotations },
    involvedObject: about,
    source,
    ...content,
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  try {
    await api.create("Event", event);
  } catch (error) {
    if (!hasCode(error, 409)) throw error;
    const place = { kind: "Event", namespace, name } as const;
    const { count } = Event.parse(await api.get(place));
    await api.merge(place, { metadata: { labels }, message: content.message, lastTimestamp: now, count: count + 1 });
  }
}

/**
 * Returns an object's events, oldest first. They are sorted by resource version, because timestamps have only whole
 * seconds.
 */
export async function eventsAbout(api: KubeApi, namespace: string, uid: string): Promise<Event[]> {
  const { items } = await api.list({ kind: "Event", namespace }, { fieldSelector: `involvedObject.uid=${uid}` });
  return items
    .map((item) => Event.parse(item))
    .sort((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion));
}
