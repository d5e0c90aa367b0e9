/** Finds the objects of a cluster that have lost the labels by which the caches hold them. */
import { caName, clientName, keyringName, LABELS, MANAGER, peerCAName, storedStateName } from "../../api/names.js";
import type { KubeApi } from "../../kube/api.js";
import type { KubeObject } from "../../kube/kinds.js";
import { named, type Objects, type OwnedKind } from "../../kube/store.js";
import { hasTLS } from "../../member/facts/address.js";
import type { Cluster } from "../facts.js";
import { hasOwnName, isOwn } from "../objects/ownership.js";
import { storedStateOf } from "./cluster.js";
import { expectedMembersOf, needsEveryClaim } from "./expected.js";

/** What was not there is not asked for again this soon, unless a step depends on it. */
const ABSENT_MS = 60_000;
const CLAIM = "PersistentVolumeClaim";
const WITHOUT_LABELS = [`${LABELS.managedBy}!=${MANAGER}`, `${LABELS.managedBy}=${MANAGER},!${LABELS.cluster}`];

const namesOf = (objects: KubeObject[]): string[] => objects.map(({ metadata }) => metadata.name);
const membersOf = (objects: KubeObject[]): string[] =>
  objects.map(({ metadata }) => metadata.labels[LABELS.member] ?? "");

/** The look-ups of one cluster. */
export class Unlabelled {
  /** When each of the last pass's look-ups found nothing. What has been in a cache since is asked for anew. */
  private absentAt = new Map<string, number>();

  constructor(private readonly api: KubeApi) {}

  /** Before a step that cannot be taken back. */
  forget(): void {
    this.absentAt.clear();
  }

  /** The objects with those that lack their labels, and without those that only copy them. */
  async complete(cluster: Cluster, cached: Objects, knownMembers: string[]): Promise<Objects> {
    const objects = { ...cached };
    const absentAt = new Map<string, number>();
    for (const kind of [CLAIM, "Pod", "Secret", "ConfigMap"] as const)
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
    const { storedState } = storedStateOf(objects.ConfigMap[0]);
    if (needsEveryClaim({ cluster, storedState }, objects[CLAIM].length, knownMembers))
      await add(CLAIM, storedState?.clusterID ?? "", () => this.claimsOf(cluster));
    const others = [
      ...namesOf([...objects[CLAIM], ...objects.Pod]),
      ...membersOf([...objects.Service, ...objects.Secret]),
    ];
    const members = expectedMembersOf({ cluster, storedState }, [...others, ...knownMembers]);
    const secrets = hasTLS(cluster) ? [caName, peerCAName, keyringName, clientName].map((of) => of(cluster.name)) : [];
    await Promise.all([
      byName(CLAIM, members),
      byName("Pod", members),
      byName("Secret", secrets),
      byName("ControllerRevision", [storedState?.good, storedState?.rollout?.revision]),
    ]);
    this.absentAt = absentAt;
    return objects;
  }

  /** A claim with a member's name and no metadata of quorate's is that member's volume, brought back by hand. */
  private async get(cluster: Cluster, kind: OwnedKind, name: string): Promise<KubeObject[]> {
    const object = await this.api.get({ kind, namespace: cluster.namespace, name });
    const isBroughtBack = kind === CLAIM && object?.metadata.ownerReferences.length === 0;
    return object && (isBroughtBack || isOwn(cluster, kind, object)) ? [object] : [];
  }

  private async claimsOf(cluster: Cluster): Promise<KubeObject[]> {
    const place = { kind: CLAIM, namespace: cluster.namespace } as const;
    const lists = await Promise.all(WITHOUT_LABELS.map((labelSelector) => this.api.list(place, { labelSelector })));
    return lists
      .flatMap(({ items }) => items)
      .filter((each) => hasOwnName(cluster, CLAIM, each) && isOwn(cluster, CLAIM, each));
  }
}
