import type { Refusal } from "../model/memory.js";
import type { Observation } from "../model/observation.js";
import { keyOf, type Step } from "../model/step.js";
import { claimChores, cleanUpChores } from "./claims.js";
import type { Activity, Course } from "./course.js";
import { planFounding } from "./founding.js";
import { finalizerChore, planDeletion } from "./deletion.js";
import { lockoutOf, planConflict, planPause, planStop } from "./holds.js";
import { wouldLoseData } from "./last-copy.js";
import { planJoin } from "./join.js";
import { labelChores } from "./labels.js";
import { planLedger } from "./ledger.js";
import { podChores } from "./pods.js";
import { planRepair } from "./repair.js";
import { planCure, planDowngradeCancel, planRollout } from "./rollout.js";
import { planScaleIn } from "./scale-in.js";
import { planCorruption, planSplit } from "./corruption.js";
import { leadershipChores } from "./leadership.js";
import { estrangedChores, planRefresh, planUrgentRefresh } from "./refresh.js";
import { planSpace } from "./space.js";
import { userChores } from "./users.js";
import { retirementChores } from "./recovery.js";

export interface Plan {
  /** The one step to take now. */
  step?: Step;
  /** Whether that step only keeps objects in order, and changes nothing that status speaks of. */
  isChore: boolean;
  /** Every step that is due, in order. One that was just refused is passed over, so it holds up no other. */
  due: Step[];
  /** What is under way, the most urgent first. */
  activities: Activity[];
}

/** The first of these that has something to do, or to wait for, has the membership to itself. */
const PLANNERS = [
  planSplit,
  planRepair,
  planCorruption,
  planDowngradeCancel,
  planCure,
  planUrgentRefresh,
  planJoin,
  planScaleIn,
  planRollout,
  planRefresh,
  planSpace,
];

/** These only restart Pods, which takes no rights in etcd. */
const WITHOUT_ETCD = [planCure, planRollout, planRefresh];

function supportChores({ wanted, revisions, drift }: Observation): Step[] {
  const revision: Step[] = wanted && !(wanted.name in revisions) ? [{ kind: "StoreRevision", revision: wanted }] : [];
  return [...revision, ...drift.map((each): Step => ({ kind: "Mend", drift: each }))];
}

function coursesOf(cluster: Observation): Course[] {
  const lockout = lockoutOf(cluster);
  const planners = cluster.hasQuorum ? (lockout ? WITHOUT_ETCD : PLANNERS) : [planFounding];
  return [...planners.flatMap((planner) => planner(cluster) ?? []), ...(lockout ? [lockout] : [])];
}

function choresAndCourses(cluster: Observation): { chores: Step[]; courses: Course[]; mayAct: boolean } {
  const hold = planDeletion(cluster) ?? planConflict(cluster) ?? planPause(cluster);
  const { deleting, spec } = cluster.cluster;
  const ledger = !hold || (cluster.isCopy && !deleting && !spec.paused) ? planLedger(cluster) : undefined;
  const records = [...finalizerChore(cluster), ...(ledger ? [ledger] : [])];
  if (hold) return { chores: records, courses: [hold], mayAct: true };
  const first = [...records, ...retirementChores(cluster), ...supportChores(cluster)];
  const stop = planStop(cluster);
  if (stop) return { chores: first, courses: [stop], mayAct: true };
  const courses = coursesOf(cluster);
  const upkeep = [
    ...leadershipChores(cluster, courses[0]?.activity.member),
    ...claimChores(cluster),
    ...estrangedChores(cluster),
    ...podChores(cluster),
    ...userChores(cluster),
    ...labelChores(cluster, courses[0]?.drains),
  ];
  return { chores: [...first, ...upkeep, ...(ledger ? [] : cleanUpChores(cluster))], courses, mayAct: !ledger };
}

export const refusalOf = ({ memory }: Observation, step: Step): Refusal | undefined => memory.refusals[keyOf(step)];

/** The next step for a cluster. A pure function: the time is in the Observation. */
export function plan(cluster: Observation): Plan {
  const { chores, courses, mayAct } = choresAndCourses(cluster);
  const change = mayAct ? courses[0]?.step : undefined;
  const wanted = change ? [...chores, change] : chores;
  // A deletion that may go ahead is the one thing that is meant to lose the data.
  const due = cluster.cluster.deleting ? wanted : wanted.filter((each) => !wouldLoseData(cluster, each));
  const step = due.find((each) => (refusalOf(cluster, each)?.retryAt ?? 0) <= cluster.now);
  return {
    step,
    isChore: step !== undefined && step !== change,
    due,
    activities: courses.map(({ activity }) => activity),
  };
}
