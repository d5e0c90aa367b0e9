/** What quorate would do with an EtcdCluster once it is applied. It is pure. */
import { memberName, memberPrefix } from "../api/names.js";
import { describeMode, isStopped } from "../cluster/mode.js";
import type { Observation } from "../cluster/observation.js";
import { clusterWarnings, dataLosses, trialRefusal, uncertainties } from "./caveats.js";
import { changedPrefixWarnings, deletedObjects, deletedUsers, withdrawnUsers } from "./deletions.js";
import { Forecast } from "./forecast.js";
import { ClusterModel } from "./model.js";
import { NO_EFFECTS, plannedStep, stopSteps, type Effects, type PlannedStep } from "./report.js";
import type { Snapshot } from "./snapshot.js";

function creationSteps({ cluster, spec, desired, nextOrdinal, members }: Observation): PlannedStep[] {
  const empty = spec.restore ? "with the data of spec.restore" : "with no data";
  const detail = spec.site?.invitationSecretName
    ? "in the cluster of the invitation, on its version and as the site's role allows"
    : `on etcd ${desired?.template.version}, ${spec.adopt ? "in the cluster of spec.adopt" : empty}`;
  const length = spec.site?.role === "Standby" ? Math.min(1, spec.replicas) : spec.replicas;
  const name = (i: number): string =>
    members[i]?.name ?? memberName(memberPrefix(cluster), nextOrdinal + i - members.length);
  return Array.from({ length }, (_, i) => plannedStep("Create", name(i), detail));
}

function findRefusals({ templateRefusal }: Snapshot, { conflict, problems }: Observation): string[] {
  const kept = [...(conflict ? [conflict.message] : []), ...problems, ...(templateRefusal ? [templateRefusal] : [])];
  return kept.map((problem) => `Kubernetes would store this spec, but quorate would not apply it: ${problem}`);
}

/** Why the members' steps depend on more than this cluster's own objects. */
function whyUnforeseeable(observed: Observation): string | undefined {
  if (observed.cluster.deleting) return "the EtcdCluster is being deleted";
  return observed.mode === "Running" ? undefined : describeMode(observed);
}

function deletions(snapshot: Snapshot, start: Observation, atRest: Observation): Pick<Effects, "deleted" | "warnings"> {
  return {
    deleted: [
      ...deletedUsers(snapshot, start, atRest),
      ...withdrawnUsers(snapshot, atRest),
      ...deletedObjects(snapshot, atRest),
    ],
    warnings: [...changedPrefixWarnings(snapshot, atRest), ...clusterWarnings(snapshot, start, atRest)],
  };
}

/** What the primary's spec decides alone, whatever the other site does. */
const primaryEffects = (snapshot: Snapshot, start: Observation): Partial<Effects> => ({
  ...deletions(snapshot, start, start),
  steps: isStopped(start) ? stopSteps(start.members) : [],
});

export function previewCluster(snapshot: Snapshot): Effects {
  const model = new ClusterModel(snapshot);
  const start = model.observe();
  const refusals = findRefusals(snapshot, start);
  const known = { ...NO_EFFECTS, refusals, losses: dataLosses(start), warnings: clusterWarnings(snapshot, start) };
  if (start.conflict) return known;
  if (!start.clusterID && !start.storedState.recovery && !start.cluster.deleting)
    return { ...known, steps: refusals.length > 0 ? [] : creationSteps(start) };
  const obstacle = whyUnforeseeable(start);
  if (obstacle) {
    const certain = start.mode === "Primary" && !start.cluster.deleting && primaryEffects(snapshot, start);
    return { ...known, ...certain, unknowns: [`The steps cannot be planned while ${obstacle}.`] };
  }
  const forecast = new Forecast(model, snapshot.templateRefusal === undefined);
  const atRest = forecast.run();
  const { steps, hasRace } = forecast;
  return {
    ...known,
    refusals: [...refusals, ...[trialRefusal(atRest) ?? []].flat()],
    steps,
    ...deletions(snapshot, start, atRest),
    unknowns: uncertainties({ snapshot, start, atRest, steps, hasRace }),
  };
}
