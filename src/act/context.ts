import type { Links } from "../etcd/links.js";
import { placeOf, type KubeApi, type Manifest } from "../kube/api.js";
import { hasCode, KubeError } from "../kube/errors.js";
import type { Kind, KubeObject } from "../kube/kinds.js";
import { belongsTo, type OwnedKind } from "../kube/store.js";
import type { Scene } from "../observe/observe.js";
import type { Jobs } from "./jobs.js";

export interface Context extends Scene {
  api: KubeApi;
  links: Links;
  jobs: Jobs;
}

export const NOT_OURS = "NotOurs";

/** The live object of that name, if there is one. Somebody else's is an error, and is never touched. */
export async function ownLive(
  { api, observation }: Context,
  kind: Kind,
  manifest: Manifest,
): Promise<KubeObject | undefined> {
  const live = await api.get(placeOf(kind, manifest));
  if (!live || belongsTo(observation.cluster.name, live)) return live;
  throw new KubeError(
    0,
    NOT_OURS,
    `a ${kind} named ${live.metadata.name} exists and is not this cluster's; rename or delete it`,
  );
}

export async function createOwn(context: Context, kind: OwnedKind, manifest: Manifest): Promise<KubeObject> {
  try {
    return await context.api.create(kind, manifest);
  } catch (error) {
    if (hasCode(error, 409)) await ownLive(context, kind, manifest);
    throw error;
  }
}
