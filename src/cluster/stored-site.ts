/** Keeps what the stored state has about the site from being lost, and from outliving an EtcdCluster that had no data. */
import { z } from "zod";
import { parseJSON } from "../api/json.js";
import { StoredSite } from "../api/site-keys.js";
import type { StoredState } from "../api/stored-state.js";
import { Predecessor } from "../api/succession.js";
import type { Facts, PVC } from "./facts.js";

const SiteCopy = StoredSite.extend({ supersedes: z.array(Predecessor).optional() });

/** Work that is under way is left out, because an old copy must not start it again. */
const COPIED = [
  ...(["name", "id", "hasPlainNames", "invitedAt", "answered", "lastRole"] as const),
  ...(["inheritedVersion", "inheritedQuota", "inheritedAuth", "hasStaleRole", "backupNamespace", "known"] as const),
];

/** For the PVCs. */
export const siteCopy = (site: StoredSite, supersedes?: Predecessor[]): string =>
  JSON.stringify({ ...Object.fromEntries(COPIED.map((field) => [field, site[field]])), supersedes });

/** The copy on the newest PVC that has one. */
export function latestSiteCopy(pvcs: PVC[]): Pick<StoredState, "site" | "supersedes"> {
  const copy = pvcs
    .toSorted((a, b) => (b.createdAt ?? 0) - (a.createdAt ?? 0))
    .map(({ site }) => parseJSON(site, SiteCopy))
    .find(Boolean);
  if (!copy) return {};
  const { supersedes, ...site } = copy;
  return { site, supersedes };
}

/**
 * Until a site has data, its name can be corrected. The stored state is kept when an EtcdCluster is deleted, and one
 * that never joined leaves no site to its successor.
 */
export function withCurrentSite(storedState: StoredState, { cluster, pvcs }: Facts): StoredState {
  const { site, clusterID, recovery } = storedState;
  if (!site || (clusterID ?? recovery) || pvcs.length > 0) return storedState;
  const name = cluster.spec.site?.name ?? site.name;
  return { ...storedState, site: site.id === cluster.uid ? { ...site, name } : undefined };
}
