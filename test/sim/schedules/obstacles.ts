/** Faults that keep the operator's calls from working, for as long as they last. Each event turns one on or off. */
import { LABELS } from "../../../src/api/names.js";
import { FEATURES } from "../../../src/controller/features.js";
import { membership } from "../../../src/member/index.js";
import { PVCS } from "../kubernetes/objects.js";
import type { Verb } from "../kubernetes/writes.js";
import type { World } from "../world.js";
import { pick, respec, toggle, type Event } from "./events.js";
import {
  droppingAttributesClass,
  hanging,
  refusing,
  rewritingImages,
  rewritingLabel,
  toggleWebhook,
} from "./webhooks.js";

export type Target = [resource: string, ...verbs: Verb[]];

/** No repair depends on these writes. */
export const UPKEEP: Target[] = [
  ["services", "update"],
  ["poddisruptionbudgets", "create", "update"],
  ["podmonitors", "update"],
  ["secrets", "update"],
  ["controllerrevisions", "update"],
  ["events", "create", "update"],
  ["etcdclusters/status", "update"],
];

const ALL_WRITES: Target[] = [
  ...UPKEEP,
  ...["pods", PVCS].flatMap((resource) =>
    (["create", "update", "delete"] as const).map((verb): Target => [resource, verb]),
  ),
  ["services", "create"],
  ["configmaps", "create", "update"],
];

const INHERITED_LABEL = "team";

/** A label that quorate sets on each of these resources. */
export const REWRITTEN = Object.entries({
  services: LABELS.instance,
  poddisruptionbudgets: LABELS.instance,
  secrets: INHERITED_LABEL,
  [PVCS]: INHERITED_LABEL,
});

/** In milliseconds. A change of the membership times out after 8 s, and a defragmentation after 30 s. */
const SLOW_METHODS = Object.entries({
  "Maintenance/Defragment": 60_000,
  "Cluster/MemberAdd": 5000,
  "Cluster/MemberPromote": 5000,
  "Cluster/MemberRemove": 5000,
  "Maintenance/MoveLeader": 10_000,
  "KV/Compact": 40_000,
});

/** Every object of the cluster is then due for a write. */
export const relabel = (world: World, n: number): string =>
  respec(world, { inheritedMetadata: { labels: { [INHERITED_LABEL]: `team-${n}` } } });

export function hang(world: World, [resource, ...verbs]: Target, n: number): string {
  const failurePolicy = n % 2 ? "Fail" : "Ignore";
  const what = `a webhook hangs on each ${verbs.join(" and ")} of ${resource}, with the policy ${failurePolicy}`;
  return toggleWebhook(world, what, hanging(resource, verbs, failurePolicy));
}

/** It refuses every object of that resource, or one. */
export function refuse(world: World, [resource, ...verbs]: Target, n: number): string {
  const name = n % 2 ? pick(world.objects.list(resource), n >> 1)?.metadata.name : undefined;
  const what = `a policy refuses each ${verbs.join(" and ")} of ${resource}${name ? `/${name}` : ""}`;
  return toggleWebhook(world, what, { ...refusing(resource, verbs, "denied by a policy"), name });
}

export function rewrite(world: World, [resource, label]: [string, string]): string {
  return toggleWebhook(world, `a webhook rewrites the label ${label} of ${resource}`, rewritingLabel(resource, label));
}

export const OBSTACLES = {
  relabel,
  hang: (world, n) => hang(world, pick(ALL_WRITES, n >> 1)!, n),
  refuse: (world, n) => refuse(world, pick(ALL_WRITES, n >> 1)!, n),
  rewriteLabel: (world, n) => `${rewrite(world, pick(REWRITTEN, n)!)}, and ${relabel(world, n)}`,
  rewriteImages: (world, n) =>
    `${toggleWebhook(world, "a webhook rewrites images", rewritingImages)}, and ${relabel(world, n)}`,
  dropField: (world) => toggleWebhook(world, "the API server drops volumeAttributesClassName", droppingAttributesClass),
  slowExpansion: (world, n) => {
    world.expansion = n % 2 ? "OnMount" : "Stuck";
    return `volumes expand ${world.expansion}, and ${respec(world, { storage: { ...world.spec.storage, size: "10Gi" } })}`;
  },
  slowDNS: (world, n) => {
    world.slowDNS ??= { since: world.now, ms: 1000 * (1 + (n % 15)) };
    return `DNS takes ${world.slowDNS.ms / 1000} s to see a new Service`;
  },
  slowEtcd: ({ slowMethods }, n) => {
    const [method, ms] = pick(SLOW_METHODS, n)!;
    if (slowMethods.delete(method)) return `${method} is quick again`;
    slowMethods.set(method, ms);
    return `${method} takes ${ms / 1000} s`;
  },
  brokenFeature: (_, n, { brokenFeatures }) => {
    const { name } = pick(
      FEATURES.filter((feature) => feature !== membership),
      n,
    )!;
    toggle(brokenFeatures, name);
    return `observing ${name} throws, or works again`;
  },
} satisfies Record<string, Event>;
