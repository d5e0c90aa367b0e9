import { z } from "zod";
import { ANNOTATIONS } from "../api/names.js";
import { named } from "../kube/store.js";
import { digest } from "../model/digest.js";
import type { Drift } from "../model/step.js";
import type { Support } from "../resources/support.js";
import { ownLive, putMarksBack, type Context } from "./context.js";
import { tellOfSecret, writeSecret } from "./secrets.js";

const APPLIED = { Service: "services", PodDisruptionBudget: "budgets", PodMonitor: "monitors" } as const;
const Addressed = z.object({ spec: z.object({ clusterIP: z.string().optional() }) });

async function applyManifest(
  context: Context,
  kind: keyof typeof APPLIED,
  manifest: Support["services" | "budgets" | "monitors"][number],
): Promise<void> {
  const live = await ownLive(context, kind, manifest);
  const [has, wants] = [live, manifest].map((each) => each && Addressed.parse(each).spec.clusterIP);
  // A Service's address cannot change, so the Service is made again.
  if (live && has !== wants && (wants !== undefined || has === "None")) return context.api.delete(kind, live);
  const annotations = { ...manifest.metadata?.annotations, [ANNOTATIONS.source]: digest(manifest) };
  const stamped = { ...manifest, metadata: { ...manifest.metadata, annotations } };
  await context.api.apply(kind, stamped);
}

export async function mend(context: Context, { action, kind, name }: Drift): Promise<void> {
  const { api, objects, support } = context;
  const object = named(objects[kind] ?? [], name);
  if (action === "Delete") return object && api.delete(kind, object);
  if (action === "Label") return object && putMarksBack(context, kind, object);
  if (kind === "Service" || kind === "PodDisruptionBudget" || kind === "PodMonitor") {
    const manifest = support[APPLIED[kind]].find(({ metadata }) => metadata?.name === name);
    return manifest && applyManifest(context, kind, manifest);
  }
  return kind === "Pod" ? tellOfSecret(context, name) : writeSecret(context, name);
}
