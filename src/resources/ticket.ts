import { randomUUID } from "node:crypto";
import type { V1EnvVar } from "@kubernetes/client-node";
import { ANNOTATIONS } from "../api/names.js";
import { peerURL } from "../model/address.js";
import type { Cluster } from "../model/facts.js";
import type { Ticket } from "../model/step.js";

/** The kubelet reads annotations at each start of the container, so a ticket can be sealed without a restart. */
export const TICKET_VARIABLES: V1EnvVar[] = Object.entries({
  ETCD_INITIAL_CLUSTER: ANNOTATIONS.ticketPeers,
  ETCD_INITIAL_CLUSTER_STATE: ANNOTATIONS.ticketState,
  ETCD_INITIAL_CLUSTER_TOKEN: ANNOTATIONS.ticketToken,
}).map(([name, key]) => ({ name, valueFrom: { fieldRef: { fieldPath: `metadata.annotations['${key}']` } } }));

/** `sealedAt` is the time from which an exit on an empty volume proves that the data is gone. */
export function ticketAnnotations(
  cluster: Cluster,
  member: string,
  ticket: Ticket,
  sealedAt: number,
): Record<string, string> {
  return {
    [ANNOTATIONS.ticketPeers]: ticket.kind === "Join" ? ticket.peers : `${member}=${peerURL(cluster, member)}`,
    [ANNOTATIONS.ticketState]: ticket.kind === "Found" ? "new" : "existing",
    // The cluster ID comes from the token, so no two foundings share one. Only a founder reads it.
    [ANNOTATIONS.ticketToken]: ticket.kind === "Found" ? randomUUID() : "unused",
    ...(ticket.kind === "Sealed" ? { [ANNOTATIONS.sealedAt]: new Date(sealedAt).toISOString() } : {}),
  };
}
