import { expect, test } from "@jest/globals";
import { keyOf } from "../../src/model/step.js";
import { plan } from "../../src/plan/plan.js";
import * as g from "./given.js";

/** The step as a line of text, or the reason for the wait. */
function next(...changes: g.Change[]) {
  const { step, activities } = plan(g.given(...changes));
  if (!step) return `wait: ${activities[0]?.reason ?? "nothing"}`;
  if (step.kind === "StartPod") return `${keyOf(step)} ${step.order.ticket.kind}`;
  if (step.kind === "SetTicket") return `${keyOf(step)} ${step.ticket.kind}`;
  if (step.kind === "LabelPod")
    return `${keyOf(step)} ${JSON.stringify(step.metadata.labels).replaceAll(/etcd.quorate.dev\/|"/g, "")}`;
  if (step.kind === "WriteLedger")
    return `Ledger: ${step.notices?.map(({ message }) => message).join(" ") ?? JSON.stringify(step.ledger)}`;
  return step.kind === "MoveLeader" ? `${keyOf(step)} to ${step.to.name}` : keyOf(step);
}

type Row = [title: string, changes: g.Change[], expected: string | RegExp];
export const rows = (table: Row[]) =>
  test.each(table)("%s", (_, changes, expected) => {
    if (typeof expected === "string") expect(next(...changes)).toBe(expected);
    else expect(next(...changes)).toMatch(expected);
  });
