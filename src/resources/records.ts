import type { V1ConfigMap, V1ControllerRevision } from "@kubernetes/client-node";
import { LEDGER_KEY, type Ledger } from "../api/ledger.js";
import { ledgerName } from "../api/names.js";
import type { Cluster } from "../model/facts.js";
import type { Revision } from "../model/revision.js";
import { keptMetadata } from "./metadata.js";

export function ledgerMapOf(cluster: Cluster, ledger: Ledger): V1ConfigMap {
  const data = { [LEDGER_KEY]: JSON.stringify(ledger, undefined, 2) };
  return { apiVersion: "v1", kind: "ConfigMap", metadata: keptMetadata(cluster, ledgerName(cluster.name)), data };
}

export function controllerRevisionOf(cluster: Cluster, { name, template }: Revision): V1ControllerRevision {
  const metadata = keptMetadata(cluster, name);
  return { apiVersion: "apps/v1", kind: "ControllerRevision", metadata, revision: cluster.generation, data: template };
}
