import type { V1ConfigMap, V1ControllerRevision } from "@kubernetes/client-node";
import { storedStateName } from "../../api/names.js";
import { STORED_STATE_KEY, type StoredState } from "../../api/stored-state.js";
import type { Cluster } from "../facts.js";
import type { Revision } from "../../revision/revision.js";
import { keptMetadata } from "./metadata.js";

export function storedStateManifest(cluster: Cluster, storedState: StoredState): V1ConfigMap {
  const data = { [STORED_STATE_KEY]: JSON.stringify(storedState, undefined, 2) };
  return { apiVersion: "v1", kind: "ConfigMap", metadata: keptMetadata(cluster, storedStateName(cluster.name)), data };
}

export function controllerRevisionManifest(cluster: Cluster, { name, template }: Revision): V1ControllerRevision {
  const metadata = keptMetadata(cluster, name);
  return { apiVersion: "apps/v1", kind: "ControllerRevision", metadata, revision: cluster.generation, data: template };
}
