import { expect, test } from "@jest/globals";
import { WorkQueue } from "../../src/kube/queue.js";
import { until } from "../../tools/lab/until.js";
import { endings } from "../loopback.js";

const soon = (what: string, look) => until(what, look, { everyMs: 5 });

test("the queue merges duplicates, runs one pass per key, and lets no slow key hold up another", async () => {
  const [started, finishers]: [string[], (() => void)[]] = [[], []];
  const work = (key: string) =>
    new Promise<undefined>((done) => (started.push(key), finishers.push(() => done(undefined))));
  const queue = new WorkQueue({ concurrency: 2, work, onError: () => undefined });
  queue.open();
  for (const key of ["slow", "slow", "slow", "a", "b"]) queue.add(key);
  await soon("two run", () => started.length === 2);
  for (const key of ["slow", "slow"]) queue.add(key);
  finishers[1]?.();
  await soon("the third runs", () => started.length === 3);
  finishers[0]?.();
  await soon("the slow one runs again", () => started.length === 4);
  expect(started).toEqual(["slow", "a", "b", "slow"]);
});

test("an urgent key does not wait for passes that hang, and the others do", async () => {
  const started: string[] = [];
  const work = (key: string) => new Promise<undefined>(() => started.push(key));
  const queue = new WorkQueue({ concurrency: 2, work, onError: () => undefined });
  queue.open();
  for (const key of ["hung", "hung too", "ordinary"]) queue.add(key);
  await soon("two run", () => started.length === 2);
  queue.add("urgent", true);
  await soon("three run", () => started.length >= 3);
  expect([started, queue.depth]).toEqual([["hung", "hung too", "urgent"], 1]);
});

test("what one pass has asked for is taken in before many more have started", async () => {
  const happened: string[] = [];
  const work = (key: string) =>
    new Promise<undefined>(() => (happened.push(key), setImmediate(() => happened.push(`reply to ${key}`))));
  const queue = new WorkQueue({ concurrency: 64, work, onError: () => undefined });
  for (const key of ["a", "b", "c"]) queue.add(key);
  queue.open();
  await soon("all have their replies", () => happened.length === 6);
  expect(happened).toEqual(["a", "reply to a", "b", "reply to b", "c", "reply to c"]);
});

test("a pass that fails is tried again", async () => {
  const errors: unknown[] = [];
  const queue = new WorkQueue({
    concurrency: 1,
    work: () => Promise.reject(new Error("no")),
    onError: (key) => errors.push(key),
  });
  endings.push(() => queue.close());
  queue.add("a");
  queue.open();
  await soon("it has failed twice", () => errors.length >= 2);
  expect(errors.slice(0, 2)).toEqual(["a", "a"]);
});
