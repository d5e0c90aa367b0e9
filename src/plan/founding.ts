import { memberName } from "../api/names.js";
import type { Observation } from "../model/observation.js";
import { founderOf, isMisordered } from "../model/roster.js";
import type { Activity, Course } from "./course.js";
import { canSign } from "../model/security.js";
import type { Member } from "../model/member.js";
import { seedOf } from "../model/seed.js";
import { planSeeding } from "./seeding.js";

/** The first member of a new cluster, the only one that is never a learner. Its Pod is made as a chore. */
export function planFounding(cluster: Observation): Course | undefined {
  const { target, members, clusterID } = cluster;
  if (clusterID || !target || !canSign(cluster.certificates)) return undefined;
  const founder = founderOf(cluster);
  const name = founder?.name ?? memberName(cluster.cluster.name, cluster.nextOrdinal);
  const activity: Activity = {
    topic: "Join",
    reason: "Registering",
    member: name,
    message: `Starting the first member, ${name}.`,
  };
  // Even a Pod without a claim is a trace of a cluster that may have data.
  if (members.length === 0)
    return { activity, step: { kind: "CreateClaim", name, revision: target, isSeeded: seedOf(cluster) !== undefined } };
  return founder && followFounder(cluster, founder, activity);
}

function followFounder(cluster: Observation, founder: Member, activity: Activity): Course {
  const { name, claim } = founder;
  if (isMisordered(cluster, founder) && !claim?.deleting)
    return { activity, step: { kind: "DeleteClaim", member: founder } };
  const seeding = planSeeding(cluster, founder);
  if (seeding) return seeding;
  const { cause } = founder.clocks;
  if (!cause) return { activity };
  const options = Object.keys(founder.revision?.template.options ?? {});
  const suspects =
    cause.reason === "NotServing" && options.length > 0 ? ` spec.options sets ${options.join(", ")}.` : "";
  const message = `The first member, ${name}, cannot start: ${cause.words}.${suspects} quorate keeps trying, and takes up a changed spec at once.`;
  return { activity: { ...activity, reason: cause.reason, message } };
}
