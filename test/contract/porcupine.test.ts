/** The judge of the chaos run, on histories that are small enough to judge by eye. */
import { expect, test } from "@jest/globals";
import { History } from "../e2e/chaos/history.js";

const ILLEGAL = ["Porcupine says Illegal"];
const read = (value: string, revision: number) => ({ kind: "read", value, revision });
const write = (value: string, revision: number) => ({ kind: "write", value, revision, succeeded: true });
const swap = (expected: string, value: string, revision: number, succeeded = true) => ({
  ...write(value, revision),
  kind: "swap",
  expected,
  succeeded,
});
const unanswered = (value: string) => ({ kind: "write", value, return: undefined });

// They follow a write of "a", one after the other. In the end etcd holds the writes of "a", "b" and "c".
test.each([
  ["a sound history", [read("a", 2), swap("a", "b", 3), swap("a", "x", 3, false), read("b", 3)], []],
  ["a read beside a write", [{ ...write("b", 3), return: 99 }, read("a", 2), read("b", 3)], []],
  ["writes without a reply", [unanswered("b"), unanswered("x"), read("a", 2), read("b", 3)], []],
  ["a stale read", [write("b", 3), read("a", 2)], ILLEGAL],
  ["two swaps of one value", [swap("a", "b", 3), swap("a", "c", 4)], ILLEGAL],
  ["a swap that failed for no reason", [swap("a", "x", 2, false)], ILLEGAL],
  ["a revision that goes back", [write("c", 4), write("b", 3)], ILLEGAL],
  ["a write that was read and is gone", [unanswered("x"), read("x", 3)], ILLEGAL],
  ["a lost write that nobody read", [write("x", 3), write("c", 4)], ["the write of x is lost"]],
  ["a second cluster", [{ ...read("a", 2), clusterID: "2" }], ["2 cluster IDs answered"]],
])("the chaos run's check judges %s", async (_, operations: any[], violations) => {
  const history = new History();
  for (const [n, operation] of [write("a", 2), ...operations].entries())
    history.operations.push({ clusterID: "1", call: 2 * n, return: 2 * n + 1, ...operation });
  expect(await history.violations(new Map(Object.entries({ a: 2, b: 3, c: 4 })))).toEqual(violations);
});
