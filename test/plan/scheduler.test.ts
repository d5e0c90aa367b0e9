import { describe, expect, test } from "@jest/globals";
import { schedule } from "../../src/plan/scheduler.js";
import { stepKey } from "../../src/plan/step.js";

const NOW = 100_000;
const write = (name: string, kind = "Service"): any => ({
  kind: "ApplyChange",
  change: { action: "Apply", kind, name },
});
const remove = (name: string): any => ({ kind: "RemoveMember", member: { name } });
const [a, b] = [write("a"), write("b")];
const [x, y] = [remove("x"), remove("y")];
const at = (priority: string, step?, more = {}): any => ({ priority, step, ...more });
const takesTurn = { locks: ["disruption"] };

interface History {
  /** By step, for how long it has been in flight. */
  running?: [any, number][];
  refused?: [any, { by?: string; forMs?: number; retryIn?: number }][];
}

function started(proposals, { running = [], refused = [] }: History = {}) {
  const inFlight: any = running.map(([step, ms]) => ({ step, startedAt: NOW - ms }));
  const refusal = (step): any => {
    const found = refused.find(([each]) => stepKey(each) === stepKey(step))?.[1];
    return (
      found && { by: found.by ?? "Kubernetes", since: NOW - (found.forMs ?? 0), retryAt: NOW + (found.retryIn ?? 1) }
    );
  };
  return schedule(proposals, { now: NOW, inFlight, refusal }).map(({ step }) => step);
}

const cases = (rows: [title: string, proposals: any[], expected: any[], history?: History][]) =>
  test.each(rows)("%s", (...[, proposals, expected, history]) => expect(started(proposals, history)).toEqual(expected));

describe("locks", () =>
  cases([
    ["steps with different locks start together, the most urgent first", [at("Upkeep", a), at("Repair", x)], [x, a]],
    ["of two that share one, the more urgent starts", [at("Routine", x), at("Repair", y)], [y]],
    ["or else the earlier", [at("Routine", x), at("Routine", y)], [x]],
    [
      "a wait keeps its locks from less urgent work",
      [at("Join", undefined, takesTurn), at("Routine", x), at("Upkeep", a)],
      [a],
    ],
    ["but not from more urgent work", [at("Join", undefined, takesTurn), at("Repair", x)], [x]],
    [
      "a proposal that does not get its turn keeps none",
      [at("Repair", x), at("Join", a, takesTurn), at("Upkeep", a)],
      [x, a],
    ],
    ["a lock beside the step's own keeps others out too", [at("Join", a, takesTurn), at("Routine", x)], [a]],
  ]));

describe("a step in flight", () =>
  cases([
    ["is not started again", [at("Upkeep", a), at("Upkeep", b)], [b], { running: [[a, 0]] }],
    ["keeps its own locks, even from more urgent work", [at("Repair", y)], [], { running: [[x, 60_000]] }],
    [
      "also from a step that only prepares for one of them",
      [at("Repair", a, takesTurn)],
      [],
      { running: [[x, 60_000]] },
    ],
    ["keeps its turn for a second", [at("Join", a, takesTurn), at("Routine", x)], [], { running: [[a, 1000]] }],
    ["and then only its object", [at("Join", a, takesTurn), at("Routine", x)], [x], { running: [[a, 1001]] }],
    [
      "a proposal that waits for a slow object gives up its turn",
      [at("Join", { kind: "DeletePVC", member: { name: "z" } }, takesTurn), at("Routine", x)],
      [x],
      { running: [[write("z", "PersistentVolumeClaim"), 1001]] },
    ],
  ]));

describe("a step that was refused", () => {
  const both = [at("Join", x), at("Routine", y)];
  cases([
    ["backs off, and lets other work go", both, [y], { refused: [[x, {}]] }],
    ["is tried again at its own priority, and alone", both, [x], { refused: [[x, { retryIn: 0 }]] }],
    ["keeps its turn for 15 s if etcd refused it", both, [], { refused: [[x, { by: "etcd", forMs: 15_000 }]] }],
    ["and no longer", both, [y], { refused: [[x, { by: "etcd", forMs: 15_001 }]] }],
    [
      "does not end the turn of less urgent work by being tried again",
      [at("Join", x), at("Routine", undefined, { locks: ["disruption", "Service/a"] }), at("Upkeep", a)],
      [x],
      { refused: [[x, { retryIn: 0 }]] },
    ],
  ]);
});

describe("a step that requires another", () => {
  const needy = at("Join", x, { requires: [stepKey(b), stepKey(a)] });
  const all = [needy, at("Routine", y), at("Upkeep", a)];
  cases([
    ["waits for it, and keeps its turn", all, [a]],
    ["also while that is in flight and no longer proposed", [needy], [], { running: [[a, 0]] }],
    ["gives up its turn while that is refused", all, [y], { refused: [[a, {}]] }],
    ["or slow", all, [y], { running: [[a, 1001]] }],
    ["starts once that is done", [needy], [x]],
  ]);
});

describe("a step that goes after another", () => {
  const deletion = { ...a, change: { ...a.change, action: "Delete" } };
  const all = [at("Join", x, { after: [stepKey(b), stepKey(a)] }), at("Upkeep", a)];
  cases([
    ["waits for it", all, [a]],
    ["also while that is in flight", all, [], { running: [[a, 1000]] }],
    ["but not once that is slow", all, [x], { running: [[a, 1001]] }],
    ["or refused", all, [x], { refused: [[a, {}]] }],
    [
      "also while another step writes to its object",
      [at("Repair", deletion), at("Join", x, { after: [stepKey(a)] }), at("Upkeep", a)],
      [deletion],
    ],
    [
      "but not if it keeps that from its turn",
      [at("Join", x, { after: [stepKey(a)], locks: ["Service/a"] }), at("Upkeep", a)],
      [x],
    ],
    [
      "nor in a circle",
      [
        at("Join", x, { after: [stepKey(a)] }),
        at("Upkeep", a, { after: [stepKey(b)] }),
        at("Upkeep", b, { after: [stepKey(x)] }),
      ],
      [x, a, b],
    ],
    ["and never for itself", [at("Join", x, { after: [stepKey(x)] })], [x]],
  ]);
});

test("at most eight writes to one kind of object are in flight, and other kinds do not wait for them", () => {
  const services = Array.from({ length: 20 }, (_, n) => write(`s${n}`));
  const secret = write("s", "Secret");
  const proposals = [...services, secret].map((step) => at("Upkeep", step));
  expect(started(proposals, { running: [[a, 5000]] })).toEqual([...services.slice(0, 7), secret]);
});

test("a step starts with its progress, which status shows while it is in flight", () => {
  const progress = { message: "Removing x." };
  const chosen = schedule([at("Repair", x, { progress })], { now: NOW, inFlight: [], refusal: () => undefined });
  expect(chosen).toEqual([{ step: x, progress }]);
});
