import type { Links } from "../etcd/links.js";
import { placeOf, type KubeApi, type Manifest } from "../kube/api.js";
import { hasCode, KubeError } from "../kube/errors.js";
import type { Kind, KubeObject } from "../kube/kinds.js";
import type { OwnedKind } from "../kube/store.js";
import type { Scene } from "../observe/observe.js";
import type { Jobs } from "./jobs.js";
import { isOwn, missingMarksOf } from "../observe/ownership.js";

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
  if (!live || isOwn(observation.cluster, kind, live)) return live;
  throw new KubeError(
    0,
    NOT_OURS,
    `a ${kind} named ${live.metadata.name} exists and is not this cluster's; rename or delete it`,
  );
}

export async function putMarksBack({ api, observation }: Context, kind: Kind, object: KubeObject): Promise<void> {
  const marks = missingMarksOf(observation.cluster, kind, object);
  const { resourceVersion } = object.metadata;
  if (marks) await api.merge(placeOf(kind, object), { metadata: { resourceVersion, ...marks } });
}

/** If the object exists and has only lost its labels, it gets them back, and the next pass sees it. */
export async function createOwn(context: Context, kind: OwnedKind, manifest: Manifest): Promise<KubeObject> {
  try {
    return await context.api.create(kind, manifest);
  } catch (error) {
    const live = hasCode(error, 409) && (await ownLive(context, kind, manifest));
    if (live) await putMarksBack(context, kind, live);
    throw error;
  }
}
