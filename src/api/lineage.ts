/** Where a cluster's data came from. Each restore and each recovery gives it a new cluster ID, and so a new history. */
import { z } from "zod";
import { dateTime } from "./fields.js";

/** Older ancestors are found through the descriptions of the newer ones' backups. */
export const MAX_ANCESTORS = 10;

const Ancestor = z.object({
  clusterID: z.string().describe("Its cluster ID."),
  until: dateTime.describe("When this line of descent left it."),
  replaced: z.boolean().optional().describe("True if its members were stopped for good then."),
});

export const Lineage = z.object({
  restoredFrom: z.string().optional().describe("The cluster ID whose data this one began with, if that is known."),
  ancestors: z
    .array(Ancestor)
    .describe("The clusters that this one replaced, and then those that it was restored from, each the latest first."),
});

/** A history, and its lineage. That is unknown for one that was restored before lineages were recorded. */
export const Descent = z.object({ clusterID: z.string(), lineage: Lineage.optional() });

export type Ancestor = z.infer<typeof Ancestor>;
export type Lineage = z.infer<typeof Lineage>;
export type Descent = z.infer<typeof Descent>;

/** The lineage of a cluster that begins at that time with the data of `source`, in the place of `replaced`. */
export function lineageAfter(until: string, { source, replaced }: { source?: Descent; replaced?: Descent }): Lineage {
  const line = (from: Descent | undefined, isReplaced?: true): Ancestor[] =>
    from ? [{ clusterID: from.clusterID, until, replaced: isReplaced }, ...(from.lineage?.ancestors ?? [])] : [];
  const all = [...line(replaced, true), ...line(source)];
  const distinct = all.filter((each, i) => all.findIndex(({ clusterID }) => clusterID === each.clusterID) === i);
  const isKept = ({ clusterID }: Ancestor, i: number): boolean => i < MAX_ANCESTORS || clusterID === source?.clusterID;
  return { restoredFrom: source?.clusterID, ancestors: distinct.filter(isKept) };
}
