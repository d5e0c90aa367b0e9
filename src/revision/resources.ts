/** Whether a template gives etcd more resources, which is the one change that can shorten a slow start. */
import { isDeepStrictEqual } from "node:util";
import { scalarText } from "../api/checks.js";
import { parseQuantity } from "../api/quantity.js";
import type { Template } from "../api/spec.js";
import type { Observation } from "../cluster/observation.js";
import { livePod } from "../member/facts/facts.js";
import type { Member } from "../member/facts/member.js";
import { templateWithoutQuorum, runSameProgram } from "./revision.js";
import { runsRevision } from "./running.js";

/** They limit how much of its resources etcd uses. */
const GO_VARIABLES = ["GOMAXPROCS", "GOMEMLIMIT", "GOGC"];

const quantity = (value: unknown): number | undefined => parseQuantity(scalarText(value) ?? "");

/** The limit and the request of CPU and memory. Kubernetes sets a missing request to the limit. */
const amounts = ({ resources: { limits, requests } }: Template): number[] =>
  ["cpu", "memory"].flatMap((name) => [
    quantity(limits?.[name]) ?? Infinity,
    quantity(requests?.[name] ?? limits?.[name]) ?? 0,
  ]);

const raisesAny = (from: Template, to: Template): boolean =>
  amounts(to).some((amount, i) => amount > (amounts(from)[i] ?? 0));

const goSettings = ({ pod }: Template): unknown[] =>
  GO_VARIABLES.map((variable) => pod.env?.find(({ name }) => name === variable));

/** The template that the member's Pod was created from. Without a quorum, that is not always its own revision's. */
function runningTemplate({ revisions }: Observation, member: Member): Template | undefined {
  const own = member.revision?.template;
  const candidates = Object.values(revisions).flatMap((revision) => [
    revision,
    { ...revision, template: templateWithoutQuorum(own ?? revision.template, revision.template) },
  ]);
  return candidates.find((revision) => runsRevision(member, revision))?.template ?? own;
}

/** Whether the member is still loading its data, and is worth restarting for this template although it must then start over. */
export function loadsFasterWith(observed: Observation, member: Member, next: Template): boolean {
  const container = livePod(member)?.container;
  if (member.answer || container?.runningSince === undefined || container.started) return false;
  const running = runningTemplate(observed, member);
  // A first member may have written files already, which another version could not read.
  if (!running || (!member.hasStarted && !runSameProgram(running, next))) return false;
  return raisesAny(running, next) || !isDeepStrictEqual(goSettings(running), goSettings(next));
}

/** Whether the update revision differs from the current one only by higher resources. */
export function onlyAddsResources({ current, update }: Observation): boolean {
  if (!current || !update || raisesAny(update.template, current.template)) return false;
  return isDeepStrictEqual({ ...update.template, resources: current.template.resources }, current.template);
}
