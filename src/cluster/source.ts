/**
 * Reads the record of an adoption. The source is the running etcd cluster that quorate's members join. Only the
 * adoption feature and the code that reads a cluster may import this file.
 */
import { Adoption, STAGES, type AdoptionMarker } from "../api/adoption.js";
import { parseJSON } from "../api/json.js";
import type { StoredState } from "../api/stored-state.js";
import type { PVC, Cluster } from "./facts.js";

type Records = { storedState?: StoredState };

/** The record of the adoption that this cluster's data came from. It no longer applies after a recovery. */
export const adoptionRecord = ({ storedState }: Records): Adoption | undefined =>
  storedState?.adoption?.clusterID === storedState?.clusterID ? storedState?.adoption : undefined;

/** The adoption that is under way. */
export function activeAdoption(records: Records): Adoption | undefined {
  const adoption = adoptionRecord(records);
  return adoption?.stage === "Adopted" ? undefined : adoption;
}

/** The adoption that is under way. Without a stored state, it is read from the marker on the EtcdCluster. */
export const storedOrMarkedAdoption = ({
  cluster,
  storedState,
}: Records & { cluster: Cluster }): Adoption | undefined =>
  storedState ? activeAdoption({ storedState }) : cluster.adoptionMarker?.record;

export const isBeforeCutover = (records: Records): boolean => activeAdoption(records)?.stage === "Joining";

export function isWithdrawing(records: Records & { cluster: Cluster }): boolean {
  const { awaitsWithdrawal, spec } = records.cluster;
  const isWanted = !awaitsWithdrawal && spec.adopt?.checkOnly === false && !activeAdoption(records)?.yieldsTo;
  return isBeforeCutover(records) && !isWanted;
}

/** The latest copy of the record, among those on the PVCs and the one on the EtcdCluster. */
export function latestAdoptionCopy(pvcs: PVC[], marker?: AdoptionMarker): Adoption | undefined {
  const copies = [marker?.record, ...pvcs.map(({ adoption }) => parseJSON(adoption, Adoption))];
  return copies
    .filter((copy) => copy !== undefined)
    .sort((a, b) => STAGES.indexOf(b.stage) - STAGES.indexOf(a.stage))[0];
}

/** Probes of our members are keyed by Pod name, and probes of the source by URL. */
export const isSourceProbe = (key: string): boolean => key.includes("://");
