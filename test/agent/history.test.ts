import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { planReplay as planInLine } from "../../src/agent/history/moments.js";
import { findChanges } from "../../src/agent/history/search.js";
import { decodeSegment } from "../../src/agent/history/segment.js";
import { segmentKey, parseSegmentKey } from "../../src/agent/history/segment-name.js";
import { restorableWindows } from "../../src/agent/history/windows.js";
import { encodeRevision, encodeSegment } from "../segments.js";

const SEEDED = { seed: 1, numRuns: 200 };
const bytes = fc.uint8Array().map((array) => Buffer.from(array));
const Change = fc.oneof(
  fc.record({ key: bytes }),
  fc.record(
    { key: bytes, value: bytes, lease: fc.constantFrom("-7", "9007199254740993") },
    { requiredKeys: ["key", "value"] },
  ),
);
const Revisions = fc.array(fc.array(Change, { minLength: 1 }), { minLength: 1, maxLength: 4 }).map((all) =>
  all.map((changes, i) => ({
    revision: 5 + i,
    time: 1e12 + i,
    leases: { "-7": 60, "9007199254740993": null },
    changes,
  })),
);

const spanOf = (revisions) => ({ first: 5, last: 4 + revisions.length });
const encoded = (revisions) => encodeSegment({ clusterID: "c1", ...spanOf(revisions) }, revisions.map(encodeRevision));

describe("a segment", () => {
  test("gives back what was put in", () =>
    fc.assert(
      fc.property(Revisions, (revisions) => {
        expect([...decodeSegment(encoded(revisions), spanOf(revisions), "c1")]).toEqual(revisions);
      }),
      SEEDED,
    ));

  test("that is cut short or changed gives no revision", () =>
    fc.assert(
      fc.property(Revisions, fc.nat(), fc.boolean(), (revisions, n, isCut) => {
        const whole = encoded(revisions);
        const place = n % (whole.length - 1);
        const content = isCut ? whole.subarray(0, place) : whole.fill(whole[place]! ^ 1, place, place + 1);
        expect(() => decodeSegment(content, spanOf(revisions), "c1").next()).toThrow(/damaged|has format/);
      }),
      SEEDED,
    ));

  test("of another cluster, or under another's name, is refused", () => {
    const content = encoded([{ revision: 5, time: 0, leases: {}, changes: [{ key: Buffer.of(1) }] }]);
    expect(() => [...decodeSegment(content, { first: 5, last: 5 }, "c2")]).toThrow("it belongs to cluster c1");
    expect(() => [...decodeSegment(content, { first: 5, last: 6 }, "c1")]).toThrow("does not contain revision 6");
  });

  test("has the bytes that the documentation shows", () => {
    const [key, lease] = [Buffer.from("a"), "7587869"];
    const revisions = [
      { revision: 5, time: 120, leases: { [lease]: 60 }, changes: [{ key, value: Buffer.from("1"), lease }] },
      { revision: 6, time: 1530, leases: {}, changes: [{ key }] },
    ];
    expect(String(encoded(revisions)).split("\n").slice(0, 3)).toEqual([
      '{"writer":"quorate","format":1,"clusterID":"c1","first":5,"last":6}',
      '{"revision":5,"time":"1970-01-01T00:00:00.120Z","leases":{"7587869":60},"changes":[{"key":"YQ==","value":"MQ==","lease":"7587869"}]}',
      '{"revision":6,"time":"1970-01-01T00:00:01.530Z","changes":[{"key":"YQ=="}]}',
    ]);
  });

  test.each(['"changes":[]', '"changes":[{"key":1}]', '"time":"noon"'])("with %s is refused", (fault) => {
    const line = Buffer.from(`{"revision":5,"time":"1970-01-01T00:00:00.120Z","changes":[{"key":"YQ=="}],${fault}}\n`);
    const span = { first: 5, last: 5 };
    const content = encodeSegment({ clusterID: "c1", ...span }, [line]);
    expect(() => [...decodeSegment(content, span, "c1")]).toThrow("does not contain revision 5");
  });

  test("is searched for a prefix of any length", () => {
    const few = fc.uint8Array({ min: 62, max: 65, maxLength: 5 }).map((array) => Buffer.from(array));
    const Keys = fc.array(fc.array(few, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 40, size: "max" });
    fc.assert(
      fc.property(Keys, few, (all, prefix) => {
        const changes = (keys: Buffer[]) => keys.map((key) => ({ key, value: prefix }));
        const revisions = all.map((keys, i) => ({ revision: 5 + i, time: 0, leases: {}, changes: changes(keys) }));
        const filter = { clusterID: "c1", prefix, after: 0, since: 0, until: 0 };
        const found = [...findChanges(encoded(revisions), spanOf(revisions) as any, filter)].flat();
        expect(found.map(([revision, , , key]) => [revision, key])).toEqual(
          all.flatMap((keys, i) =>
            keys.filter((key) => key.indexOf(prefix) === 0).map((key) => [5 + i, key.toString("base64")]),
          ),
        );
      }),
      SEEDED,
    );
  });

  test("is known by its name", () => {
    const span = { first: 7, last: 312_000_000_008, time: Date.parse("2030-01-02T03:04:05.060Z") };
    const key = segmentKey("a/c1", span, ".gz.age");
    expect(key).toBe("a/c1/changes/0000000000000007-0000312000000008-20300102T030405.060Z.jsonl.gz.age");
    expect([parseSegmentKey(key), parseSegmentKey(`${key}.partial`)]).toEqual([{ key, ...span }, undefined]);
    const whole = { ...span, since: 1000, recipients: "0123abcd", keys: 9, leases: 0, bytes: 800 };
    expect(parseSegmentKey(segmentKey("a/c1", whole, ".age"))).toEqual({
      ...whole,
      key: expect.stringMatching(/Z-to-0123abcd-keys-9-leases-0-bytes-800\.jsonl\.age$/),
    });
  });
});

/** Revision n is of second n. */
const moment = (revision: number) => ({ revision, time: revision * 1000 });
const historyOf = (snapshots: number[][], segments: number[][], clusterID = "c1") => ({
  clusterID,
  strays: [],
  snapshots: snapshots.map(([revision = 0, upTo = revision]) => ({
    key: `s${revision}`,
    ...moment(revision),
    upTo: moment(upTo),
  })),
  segments: segments.map(([first = 0, last = 0]) => ({ key: `${first}-${last}`, first, last, time: last * 1000 })),
});
const planReplay = (histories, point) =>
  planInLine(
    histories.map((history) => ({ history, until: Infinity })),
    point,
  );
const planned = (histories, point) => {
  const { snapshot, segments } = planReplay(histories, point);
  return [snapshot.key, ...segments.map(({ key }) => key)].join(" ");
};

describe("a replay", () => {
  const broken = [
    historyOf(
      [[10], [18, 21], [50]],
      [
        [11, 20],
        [15, 22],
        [16, 19],
        [23, 30],
        [45, 60],
      ],
    ),
  ];
  test.each([
    [{ revision: 10 }, "s10"],
    [{ revision: 20 }, "s10 11-20"],
    [{ revision: 25 }, "s18 11-20 15-22 23-30"],
    [{ time: "1970-01-01T00:00:20.500Z" }, "s10 11-20 15-22"],
    [{ latest: true }, "s50 45-60"],
  ])("to %j starts from the last snapshot that cannot hold more", (point, plan) =>
    expect(planned(broken, point)).toBe(plan),
  );

  test.each([
    [9, 10],
    [33, 30],
    [47, 50],
    [99, 60],
  ])("to revision %d is refused, with %d as the nearest", (revision, nearest) =>
    expect(() => planReplay(broken, { revision })).toThrow(`The nearest moment that works is revision ${nearest},`),
  );

  test("to the latest is refused if a segment is missing on the way", () =>
    expect(() =>
      planReplay(
        [
          historyOf(
            [[10]],
            [
              [11, 20],
              [25, 30],
            ],
          ),
        ],
        { latest: true },
      ),
    ).toThrow(/21 to 24 are missing.*revision 20,/));

  test("never goes on with another cluster ID's segments", () => {
    const histories = [historyOf([[10]], [[11, 20]]), historyOf([], [[21, 30]], "c2")];
    expect(() => planReplay(histories, { revision: 25 })).toThrow("revision 20,");
  });

  test("has every revision that a window claims", () => {
    const spans = (most: number) =>
      fc
        .array(fc.tuple(fc.integer({ min: 1, max: 40 }), fc.nat(most)))
        .map((all) => all.map(([a, n]) => [a, a + n]).sort((a, b) => a[0]! - b[0]!));
    fc.assert(
      fc.property(spans(2), spans(8), (snapshots, segments) => {
        const history = historyOf(snapshots, segments);
        for (const { from, until } of restorableWindows(history))
          for (let revision = from.revision; revision <= until.revision; revision++) {
            const plan = planReplay([history], { revision });
            const reach = plan.segments.reduce(
              (at, { first, last }) => (first <= at + 1 ? last : NaN),
              plan.snapshot.revision,
            );
            expect([plan.snapshot.upTo!.revision <= revision, reach >= revision]).toEqual([true, true]);
          }
      }),
      SEEDED,
    );
  });
});
