import { oncePerObject } from "../../api/once.js";
import type { Context } from "../../cluster/context.js";
import type { Observation } from "../../cluster/observation.js";
import type { Links } from "../../etcd/links.js";
import type { Comparisons } from "./facts.js";
import { withComparisons } from "./hash-checks.js";

/** A comparison runs in the background, and leaves its result here for a later reconcile. */
export const hashComparisons = oncePerObject<Links, Comparisons>(() => ({ isRunning: false }));

export const observeHashes = ({ observed, links }: Context): Partial<Observation> =>
  withComparisons(observed, { ...hashComparisons(links) });
