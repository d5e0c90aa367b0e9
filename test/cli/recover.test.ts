import { expect, test } from "@jest/globals";
import { checkRecover } from "../../src/cli/recover.js";
import * as g from "../given.js";

const status = g.statusGiven(g.voters(3), g.down("demo-1"), g.down("demo-2"));
const members = status.members.map((member, n) => ({ ...member, revision: [9, 9, 7][n] }));
const cluster: any = { metadata: { name: "demo" }, spec: {}, status: { ...status, members, survivor: "demo-0" } };

test("a member with less data than the survivor needs --anyway", () => {
  expect(() => checkRecover(cluster, "demo-2", false)).toThrow("demo-2 was at revision 7, and demo-0 is at 9");
  expect(() => checkRecover(cluster, "demo-2", true)).not.toThrow();
  expect(() => checkRecover(cluster, "demo-1", false)).not.toThrow();
});
