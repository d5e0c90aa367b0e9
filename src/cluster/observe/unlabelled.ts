/** Finds the objects of a cluster that are missing from the caches because they have lost their labels. */
import { caName, clientName, keyringName, LABELS, MANAGER, peerCAName, storedStateName } from "../../api/names.js";
import type { KubeApi } from "../../kube/api.js";
import type { KubeObject } from "../../kube/kinds.js";
import { named, type Objects, type OwnedKind } from "../../kube/store.js";
import { hasTLS } from "../../member/facts/address.js";
import type { Cluster } from "../facts.js";
import { hasOwnName, isOwn } from "../objects/ownership.js";
import { readStoredState } from "./cluster.js";
import { expectedMemberNames, needsEveryPVC } from "./expected.js";

/** An object that was absent is not looked up again within this time, unless a step depends on it. */
const ABSENT_MS = 60_000;
const PVC_KIND = "PersistentVolumeClaim";
const WITHOUT_LABELS = [`${LABELS.managedBy}!=${MANAGER}`, `${LABELS.managedBy}=${MANAGER},!${LABELS.cluster}`];

const objectNames = (objects: KubeObject[]): string[] => objects.map(({ metadata }) => metadata.name);
const memberLabels = (objects: KubeObject[]): string[] =>
  objects.map(({ metadata }) => metadata.labels[LABELS.member] ?? "");

/** The lookups for one cluster. */
export class Unlabelled {
  /** When each lookup of the last reconcile found nothing. An object that has been cached since is looked up again. */
  private absentAt = new Map<string, number>();

  constructor(private readonly api: KubeApi) {}

  /** Forgets which objects were absent. Called before a step that cannot be undone. */
  forget(): void {
    this.absentAt.clear();
  }

  /** Adds the objects that lack their labels, and drops other objects that merely copy the labels. */
  async complete(cluster: Cluster, cached: Objects, knownMembers: string[]): Promise<Objects> {
    const objects = { ...cached };
    const absentAt = new Map<string, number>();
    for (const kind of [PVC_KIND, "Pod", "Secret", "ConfigMap"] as const)
      objects[kind] = objects[kind].filter((object) => hasOwnName(cluster, kind, object));
    const add = async (kind: OwnedKind, key: string, look: () => Promise<KubeObject[]>): Promise<void> => {
      const since = this.absentAt.get(`${kind}/${key}`) ?? -Infinity;
      if (Date.now() - since < ABSENT_MS) return void absentAt.set(`${kind}/${key}`, since);
      const found = await look();
      if (found.length === 0) absentAt.set(`${kind}/${key}`, Date.now());
      objects[kind] = [...objects[kind], ...found.filter(({ metadata }) => !named(objects[kind], metadata.name))];
    };
    const byName = (kind: OwnedKind, names: (string | undefined)[]): Promise<unknown> =>
      Promise.all(
        names.flatMap((name) =>
          !name || named(objects[kind], name) ? [] : add(kind, name, () => this.get(cluster, kind, name)),
        ),
      );

    await byName("ConfigMap", [storedStateName(cluster.name)]);
    const { storedState } = readStoredState(objects.ConfigMap[0]);
    if (needsEveryPVC({ cluster, storedState }, objects[PVC_KIND].length, knownMembers))
      await add(PVC_KIND, storedState?.clusterID ?? "", () => this.listPVCs(cluster));
    const others = [
      ...objectNames([...objects[PVC_KIND], ...objects.Pod]),
      ...memberLabels([...objects.Service, ...objects.Secret]),
    ];
    const members = expectedMemberNames({ cluster, storedState }, [...others, ...knownMembers]);
    const secrets = hasTLS(cluster) ? [caName, peerCAName, keyringName, clientName].map((of) => of(cluster.name)) : [];
    await Promise.all([
      byName(PVC_KIND, members),
      byName("Pod", members),
      byName("Secret", secrets),
      byName("ControllerRevision", [storedState?.good, storedState?.rollout?.revision]),
    ]);
    this.absentAt = absentAt;
    return objects;
  }

  /** A PVC with a member's name and none of quorate's metadata is that member's volume, restored by hand. */
  private async get(cluster: Cluster, kind: OwnedKind, name: string): Promise<KubeObject[]> {
    const object = await this.api.get({ kind, namespace: cluster.namespace, name });
    const isRestoredByHand = kind === PVC_KIND && object?.metadata.ownerReferences.length === 0;
    return object && (isRestoredByHand || isOwn(cluster, kind, object)) ? [object] : [];
  }

  private async listPVCs(cluster: Cluster): Promise<KubeObject[]> {
    const place = { kind: PVC_KIND, namespace: cluster.namespace } as const;
    const lists = await Promise.all(WITHOUT_LABELS.map((labelSelector) => this.api.list(place, { labelSelector })));
    return lists
      .flatMap(({ items }) => items)
      .filter((each) => hasOwnName(cluster, PVC_KIND, each) && isOwn(cluster, PVC_KIND, each));
  }
}
