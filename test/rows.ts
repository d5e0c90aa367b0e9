import { expect, test } from "@jest/globals";
import { stepKey } from "../src/plan/step.js";
import { plan } from "../src/controller/plan.js";
import * as g from "./given.js";

function describe(step) {
  if (step.kind === "StartPod") return `${stepKey(step)} ${step.order.initialCluster.kind}`;
  if (step.kind === "SetInitialCluster") return `${stepKey(step)} ${step.initialCluster.kind}`;
  if (step.kind === "LabelPod")
    return `${stepKey(step)} ${JSON.stringify(step.metadata.labels).replaceAll(/etcd.quorate.dev\/|"/g, "")}`;
  if (step.kind === "WriteStoredState")
    return `Stored: ${step.events?.map(({ message }) => message).join(" ") ?? JSON.stringify(step.storedState)}`;
  return step.kind === "MoveLeader" ? `${stepKey(step)} to ${step.to.name}` : stepKey(step);
}

/** The steps that start, the most urgent first, or else the reason for the wait. */
function next(...changes: g.Change[]) {
  const { start, underWay } = plan(g.given(...changes));
  return start.length > 0 ? start.map(({ step }) => describe(step)) : [`wait: ${underWay[0]?.reason ?? "nothing"}`];
}

/** A list is compared with all the steps, and anything else with the most urgent one. */
type Row = [title: string, changes: g.Change[], expected: string | string[] | RegExp];
export const rows = (table: Row[]) =>
  test.each(table)("%s", (_, changes, expected) => {
    const steps = next(...changes);
    if (expected instanceof RegExp) expect(steps[0]).toMatch(expected);
    else expect(Array.isArray(expected) ? steps : steps[0]).toEqual(expected);
  });
