import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { comparableHashes } from "../../src/etcd/hashes.js";

test("only one member at a time computes its hash", async () => {
  const events: string[] = [];
  const reader = (hash: number) => async (revision: number) => {
    events.push(`${hash} begins`);
    await nextTurn();
    events.push(`${hash} ends`);
    return { hash, revision, compactRevision: 1 };
  };
  expect(await comparableHashes(7, [reader(1), reader(2)])).toMatchObject([{ hash: 1 }, { hash: 2 }]);
  expect(events).toEqual(["1 begins", "1 ends", "2 begins", "2 ends"]);
});
