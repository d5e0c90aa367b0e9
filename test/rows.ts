import { expect, test } from "@jest/globals";
import { keyOf } from "../src/plan/step.js";
import { plan } from "../src/controller/plan.js";
import * as g from "./given.js";

/** The step as a line of text, or the reason for the wait. */
function next(...changes: g.Change[]) {
  const { step, underWay } = plan(g.given(...changes));
  if (!step) return `wait: ${underWay[0]?.reason ?? "nothing"}`;
  if (step.kind === "StartPod") return `${keyOf(step)} ${step.order.initialCluster.kind}`;
  if (step.kind === "SetInitialCluster") return `${keyOf(step)} ${step.initialCluster.kind}`;
  if (step.kind === "LabelPod")
    return `${keyOf(step)} ${JSON.stringify(step.metadata.labels).replaceAll(/etcd.quorate.dev\/|"/g, "")}`;
  if (step.kind === "WriteStoredState")
    return `Stored: ${step.events?.map(({ message }) => message).join(" ") ?? JSON.stringify(step.storedState)}`;
  return step.kind === "MoveLeader" ? `${keyOf(step)} to ${step.to.name}` : keyOf(step);
}

type Row = [title: string, changes: g.Change[], expected: string | RegExp];
export const rows = (table: Row[]) =>
  test.each(table)("%s", (_, changes, expected) => {
    if (typeof expected === "string") expect(next(...changes)).toBe(expected);
    else expect(next(...changes)).toMatch(expected);
  });
