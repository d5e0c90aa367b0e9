/** Seeded properties of the small parsers. Those of selectors, segments and snapshots stand beside their other tests. */
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { fileTime } from "../src/agent/catalog.js";
import { segmentKey, parseSegmentKey } from "../src/agent/history/segment-name.js";
import { parseDuration, parseQuantity } from "../src/api/quantity.js";
import { compareVersions } from "../src/api/version.js";
import { parseExitReason, parseInboundPeers, parseMemberID } from "../src/etcd/log.js";
import { fitsInPlace } from "../src/kube/quota.js";

const holds = (title: string, property) => test(title, () => fc.assert(property, { seed: 1, numRuns: 500 }));

const anyText = fc.string({ unit: "binary" });
const small = fc.nat(4000);
const moment = fc.integer({ min: Date.UTC(2000, 0), max: Date.UTC(2100, 0) });

const FACTORS = {
  m: 1e-3,
  "": 1,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
  e3: 1e3,
  "E-2": 0.01,
  Ki: 2 ** 10,
  Gi: 2 ** 30,
  Ei: 2 ** 60,
};

holds(
  "a quantity is its number times its suffix",
  fc.property(fc.integer({ min: 1, max: 1e6 }), fc.constantFrom(...Object.entries(FACTORS)), (n, [suffix, factor]) => {
    expect(Number(parseQuantity(`${n / 8}${suffix}`)) / ((n / 8) * factor)).toBeCloseTo(1, 12);
  }),
);

holds(
  "a quantity with any other character in it is none",
  fc.property(fc.stringMatching(/^[^\d.+eEKMGTPinumk]$/), fc.nat(5), (stray, at) => {
    expect(parseQuantity("1.5Gi".slice(0, at) + stray + "1.5Gi".slice(at))).toBeUndefined();
  }),
);

holds(
  "a duration is the sum of its parts",
  fc.property(small, small, small, small, (d, h, m, s) => {
    expect(parseDuration(`${d}d${h}h${m}m${s}s`)).toBe(Date.UTC(1970, 0, 1 + d, h, m, s));
  }),
);

const version = fc.tuple(fc.nat(12), fc.nat(120)).map(([minor, patch]) => `3.${minor}.${patch}`);
holds(
  "versions are ordered by their numbers",
  fc.property(version, version, (a, b) => {
    expect(Math.sign(compareVersions(a, b))).toBe(a.localeCompare(b, "en", { numeric: true }));
  }),
);

holds(
  "the names of a segment and of a snapshot give back what was put into them",
  fc.property(anyText, fc.maxSafeNat(), fc.maxSafeNat(), moment, (folder, first, last, time) => {
    const key = segmentKey(folder, { first, last, time }, ".gz.age");
    expect(parseSegmentKey(key)).toEqual({ key, first, last, time });
    const stamp = new Date(time).toISOString().replaceAll(/[-:]|\.\d+/g, "");
    expect(fileTime({ key: `${folder}/${stamp}.db.age`, modified: 0 })).toBe(time - (time % 1000));
  }),
);

holds(
  "a quota's refusal says whether a larger Pod fits",
  fc.property(small, small, small, (used, limited, growth) => {
    const error = new Error(`exceeded quota: q, requested: cpu=1, used: pods=1,cpu=${used}m, limited: cpu=${limited}m`);
    expect(fitsInPlace(error, () => growth / 1000)).toBe(used + growth <= limited);
  }),
);

const TELLING = [
  '{"level":"fatal","msg":"discovery failed","error":"snap: crc mismatch"}',
  '{"level":"info","msg":"restarting","local-member-id":"abc"}',
  '{"msg":"established TCP streaming connection","stream-writer-type":"stream Message","remote-peer-id":"abc"}',
  "\npanic: invalid database\n\ngoroutine 1 [running]:\ngo.etcd.io/bbolt.Open()\n",
];
const key = fc.array(fc.oneof(anyText, fc.constantFrom(...TELLING))).map((parts) => parts.join(""));

holds(
  "no key that etcd quotes in its log passes for damage, an identity or a peer",
  fc.property(fc.array(key), small, (keys, cut) => {
    const lines = keys.map((request) => JSON.stringify({ level: "warn", msg: "apply request took too long", request }));
    const log = lines.join("\n").slice(cut % 100);
    expect([parseExitReason(log).isDamage, parseMemberID(log), parseInboundPeers(log)]).toEqual([false, undefined, []]);
  }),
);
