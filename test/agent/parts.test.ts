import { setImmediate as turn } from "node:timers/promises";
import { afterEach, expect, jest, test } from "@jest/globals";
import { PART_BYTES, sendParts } from "../../src/agent/stores/parts.js";

afterEach(() => void jest.restoreAllMocks());

/** Every byte of a part is its number. */
function* numbered(count: number) {
  for (let n = 1; n <= count; n++) yield Buffer.alloc(PART_BYTES, n);
}

/** Sends each part for some turns of the event loop, the odd ones for longer, and notes how many overlap. */
function slowSender(during: (number: number) => void = () => undefined) {
  const seen = { running: 0, overlaps: [] as number[], buffers: new Set<unknown>() };
  async function send(part: Buffer, number: number) {
    seen.overlaps.push(++seen.running);
    seen.buffers.add(part.buffer);
    for (let n = 0; n < (number % 2 ? 5 : 1); n++) await turn();
    seen.running--;
    during(number);
    return [number, part[0], part.at(-1)];
  }
  return { seen, send };
}

test("parts overlap in three buffers, none is overwritten while it is sent, and the results are in order", async () => {
  jest.spyOn(performance, "now").mockReturnValue(0);
  const { seen, send } = slowSender();
  expect(await sendParts(numbered(8), send)).toEqual([1, 2, 3, 4, 5, 6, 7, 8].map((n) => [n, n, n]));
  expect([seen.overlaps.slice(0, 2), Math.max(...seen.overlaps), seen.buffers.size]).toEqual([[1, 1], 3, 3]);
});

test("on a slow link, parts are sent one at a time", async () => {
  let now = 0;
  jest.spyOn(performance, "now").mockImplementation(() => now);
  const { seen, send } = slowSender(() => (now += 60_000));
  await sendParts(numbered(4), send);
  expect(seen.overlaps).toEqual([1, 1, 1, 1]);
});

test("a part that fails ends the upload, once the others have ended", async () => {
  const { seen, send } = slowSender((number) => {
    if (number === 4) throw new Error("connection lost");
  });
  await expect(sendParts(numbered(20), send)).rejects.toThrow("connection lost");
  expect([seen.running, seen.overlaps.length <= 6]).toEqual([0, true]);
});
