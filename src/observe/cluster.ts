import { z } from "zod";
import { Ledger, LEDGER_FORMAT, LEDGER_KEY } from "../api/ledger.js";
import { FINALIZER, GROUP, REQUESTS } from "../api/names.js";
import { Spec, Template } from "../api/spec.js";
import { Status } from "../api/status.js";
import type { KubeObject } from "../kube/kinds.js";
import { oncePerObject } from "../api/once.js";
import type { Cluster, Facts } from "../model/facts.js";

/** The stored spec does not fit this operator's schema, which happens only with another release's CRD. */
export class UnreadableSpec extends Error {}

export function clusterOf({ metadata, spec, status }: KubeObject): Cluster {
  const parsed = Spec.safeParse(spec ?? {});
  if (!parsed.success) {
    throw new UnreadableSpec(
      parsed.error.issues.map(({ path, message }) => `spec.${path.join(".")}: ${message}`).join("; "),
    );
  }
  const { namespace, name, uid, generation, annotations } = metadata;
  const requests = REQUESTS.flatMap((request) => {
    const value = annotations[`${GROUP}/${request}`]?.trim();
    return value ? [[request, value] as const] : [];
  });
  return {
    namespace,
    name,
    uid,
    generation,
    createdAt: Date.parse(metadata.creationTimestamp ?? "") || 0,
    deleting: metadata.deletionTimestamp !== undefined,
    hasFinalizer: metadata.finalizers.includes(FINALIZER),
    isOrphaning: metadata.finalizers.includes("orphan"),
    requests: Object.fromEntries(requests),
    spec: parsed.data,
    lastStatus: Status.safeParse(status).data,
  };
}

export const readCluster = oncePerObject(clusterOf);

const LedgerMap = z.object({ data: z.object({ [LEDGER_KEY]: z.string() }) });

type Reading = Pick<Facts, "ledger" | "ledgerProblem">;

const ledgerIn = oncePerObject((map: KubeObject): Reading => {
  try {
    return { ledger: Ledger.parse(JSON.parse(LedgerMap.parse(map).data[LEDGER_KEY])) };
  } catch {
    const remedy = "run the release of quorate that wrote it, or delete it to have it rebuilt";
    return {
      ledgerProblem: `The ConfigMap ${map.metadata.name} is not a ledger of format ${LEDGER_FORMAT}: ${remedy}`,
    };
  }
});

export const ledgerOf = (map: KubeObject | undefined): Reading => (map ? ledgerIn(map) : {});

const templateIn = oncePerObject(({ data }: KubeObject) => Template.safeParse(data).data);

export function revisionsOf(objects: KubeObject[]): Facts["revisions"] {
  const readable = objects.flatMap((object) => {
    const template = templateIn(object);
    return template ? [[object.metadata.name, template] as const] : [];
  });
  return Object.fromEntries(readable);
}
