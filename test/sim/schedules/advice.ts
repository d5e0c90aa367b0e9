/** What a person does once the faults have ended. Each function returns what it did. */
import { ANNOTATIONS } from "../../../src/api/names.js";
import type { Spec, Template } from "../../../src/api/spec.js";
import { minorVersion, pathProblem } from "../../../src/api/version.js";
import { OTHER_CLUSTER } from "../etcd/boot.js";
import { PVCS } from "../kubernetes/objects.js";
import { STORED_STATE } from "../kubernetes/views.js";
import type { World } from "../world.js";
import { annotatePVC, request, respec, VERSIONS } from "./events.js";

const hasBrokenSidecar = (template: Template | undefined): boolean => template?.pod.containers?.[0]?.name === "broken";
const mustSpread = ({ placement }: Pick<Template, "placement">): boolean => placement?.spread === "Required";

export function applyWorkingSpec(world: World): string {
  const { spec, storedState, templates } = world;
  const { replicas, version, tls, placement, podTemplate } = spec;
  // A cluster that never ran has no current revision to go back to, so it needs a spec that works,
  // on a version that can read whatever an unseen start has left on its volume.
  const cure = storedState?.clusterID ? {} : { version: VERSIONS.at(-1), options: {} };
  const good = world.template(storedState?.rollout?.revision ?? storedState?.good)?.version ?? VERSIONS[0]!;
  // Where nothing at all was left of a cluster, another may have been bootstrapped without TLS.
  const mode: Spec["tls"]["mode"] = storedState?.tls === false ? "Disabled" : "Auto";
  // Members that must be apart need a node each, and one more unless they leave first. A sidecar must work at last.
  const isTight = replicas > 3 && [spec, ...templates].some(mustSpread);
  // A spec makes room only if it is accepted.
  const isRefused = version === "3.6" || (isTight && pathProblem(good, String(version)) !== undefined);
  const accepted = { tls: { ...tls, mode }, ...(isRefused && { version: good }) };
  const room = isTight ? { placement: { ...placement, spread: "Preferred" as const } } : {};
  const isGood = !hasBrokenSidecar(world.template(storedState?.good));
  const sidecar = { podTemplate: isGood && storedState?.clusterID ? podTemplate : undefined };
  return respec(world, { paused: false, replicas: replicas || 3, ...accepted, ...cure, ...room, ...sidecar });
}

/** A recovered bootstrap member has no revision to go back to. If the spec keeps it from starting, a person corrects that. */
export function mendRecovery(world: World): string | undefined {
  const { storedState, status } = world;
  const isFailing = ["MemberCrashing", "ImagePullFailed"].includes(status?.reason ?? "");
  if (!storedState?.recovery || storedState.clusterID || !isFailing) return undefined;
  const version = VERSIONS.find(
    (each) => minorVersion(each) === minorVersion(world.template(storedState.good)?.version ?? ""),
  );
  return respec(world, { version, options: { mended: 1 } });
}

/** A cure does not work together with a change that is refused or rolled back, so a person applies it alone. */
function* cureAlone(world: World): Generator<string> {
  const good = world.template(world.storedState?.good);
  const isTight = world.templates.some(mustSpread) && world.status?.reason === "Unschedulable";
  if (good && (isTight || hasBrokenSidecar(good)))
    yield respec(world, { version: good.version, options: {}, podTemplate: undefined });
}

function* dropUnusableRecord(world: World): Generator<string> {
  const { storedState, pvcs, status, objects } = world;
  const hasOtherData = pvcs.some(({ name, retired }) => {
    const data = retired ? undefined : world.volumes.get(name)?.data;
    return data && (data.clusterID === OTHER_CLUSTER || (data.madeFor !== name && status?.reason === "NotServing"));
  });
  if (status?.reason !== "ClusterIDMismatch" && (storedState?.clusterID || !hasOtherData)) return;
  const bootstrapMember = storedState?.clusterID
    ? undefined
    : pvcs.findLast(({ retired, isOfJoiner }) => !retired && !isOfJoiner);
  if (bootstrapMember) objects.delete(PVCS, bootstrapMember.name);
  else objects.delete("configmaps", STORED_STATE);
  yield `${bootstrapMember ? "the first PVC" : "the stored state"} is deleted, as status advises`;
}

function* correctAnnotations(world: World): Generator<string> {
  for (const { name, memberID, clusterID, foreignData, isKept } of world.pvcs) {
    const data = world.volumes.get(name)?.data;
    const isOwn =
      data?.madeFor === name && data.clusterID === world.clusterID && world.membership.etcdMember(data.memberID);
    if (!isOwn || isKept || (memberID === data.memberID && clusterID === data.clusterID && !foreignData)) continue;
    annotatePVC(world, name, {
      [ANNOTATIONS.memberID]: data.memberID,
      [ANNOTATIONS.clusterID]: data.clusterID ?? null,
      [ANNOTATIONS.foreignData]: null,
    });
    yield `the annotations of ${name} are corrected`;
  }
}

/** What status asks of a person, and a person who reads it does. */
export function* followAdvice(world: World): Generator<string> {
  const { pvcs, status } = world;
  const advice = status?.conditions.map(({ message }) => message).join(" ") ?? "";
  const [, edited, annotation = ""] = /kubectl -n ns annotate pvc (\S+) (\S+)-(?![\w=])/.exec(advice) ?? [];
  if (edited && world.objects.get(PVCS, edited)?.metadata.annotations[annotation]) {
    annotatePVC(world, edited, { [annotation]: null });
    yield `${annotation} is taken off ${edited}, as status advises`;
    return;
  }
  yield* cureAlone(world);
  yield* dropUnusableRecord(world);
  // An option that is rolled back would take the larger size with it.
  if (status?.reason === "QuotaExceeded")
    yield `${respec(world, { options: {}, storage: { ...world.spec.storage, size: "9Gi" } })}, as status advises`;
  const altered = pvcs.find(({ name, retired }) => !retired && world.volumes.get(name)?.data?.isAltered)?.name;
  if (altered && status?.dataDiffers) yield `${request(world, "replace", altered)}, as status advises`;
  yield* correctAnnotations(world);
}
