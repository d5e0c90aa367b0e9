/** No reply of etcd and no revision has to fit in memory as objects. */
import { randomBytes } from "node:crypto";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import protobuf from "protobufjs/light.js";
import { Draft, freeLines } from "../../src/agent/history/draft.js";
import { decodeSegment } from "../../src/agent/history/segment.js";
import { END_OF_REPLY, FieldSplitter } from "../../src/etcd/watch-connection.js";
import { encodeRevision, encodeSegment } from "../segments.js";

const Field = fc.oneof(
  fc.maxSafeNat().map((n) =>
    protobuf.Writer.create()
      .uint32(5 << 3)
      .int64(n),
  ),
  fc.nat(300).map((size) =>
    protobuf.Writer.create()
      .uint32((11 << 3) | 2)
      .bytes(Buffer.alloc(size, size)),
  ),
);

function framed(fields: Buffer[]) {
  const message = Buffer.concat([Buffer.alloc(5), ...fields]);
  message.writeUInt32BE(message.length - 5, 1);
  return message;
}

test("the fields of the replies come out the same, wherever their bytes are cut", () => {
  const Replies = fc.array(fc.array(Field.map((writer) => Buffer.from(writer.finish()))));
  fc.assert(
    fc.property(Replies, fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 1 }), (replies, sizes) => {
      const [bytes, splitter] = [Buffer.concat(replies.map(framed)), new FieldSplitter(1)];
      const fields: Buffer[] = [];
      for (let at = 0, n = 0; at < bytes.length; n++)
        fields.push(...splitter.split(bytes.subarray(at, (at += sizes[n % sizes.length]!))));
      const shown = (field: Buffer) => (field === END_OF_REPLY ? "end" : field.toString("hex"));
      expect(fields.map(shown)).toEqual(replies.flatMap((reply) => [...reply.map(shown), "end"]));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a field above the limit is refused before it has arrived", () => {
  const field = protobuf.Writer.create()
    .uint32((11 << 3) | 2)
    .bytes(Buffer.alloc(2 ** 20))
    .finish();
  expect(() => new FieldSplitter(1).split(framed([Buffer.from(field)]).subarray(0, 100))).toThrow("limit of 1 MiB");
});

test("a revision that arrives in parts gives the same line as a whole one, and is decoded in pieces", () => {
  const changes = Array.from({ length: 60_000 }, (_, i) =>
    i % 3 ? { key: Buffer.from(`key/${i}`.padEnd(40)) } : { key: Buffer.of(1), value: Buffer.of(), lease: `${i % 2}1` },
  );
  const draft = new Draft({ revision: 5, time: 1e12 });
  for (let i = 0; i < changes.length; i += 700) draft.add(changes.slice(i, i + 700));
  const { line, keys } = draft.finish(new Map([["11", 60]]));
  const whole = { revision: 5, time: 1e12, leases: { "01": null, "11": 60 }, changes };
  expect([keys, Buffer.concat(line).equals(encodeRevision(whole))]).toEqual([60_000, true]);
  const span = { first: 5, last: 5 };
  const [decoded] = decodeSegment(encodeSegment({ clusterID: "c1", ...span }, line), span, "c1");
  expect(encodeRevision(decoded!).equals(Buffer.concat(line))).toBe(true);
});

test.each([-1, 0, 1, 2, 3])("a value of 96 KiB and %d bytes is encoded in slices", (more) => {
  const value = randomBytes(96 * 1024 + more);
  const line = encodeRevision({ revision: 5, time: 0, leases: {}, changes: [{ key: Buffer.of(1), value }] });
  expect(JSON.parse(String(line)).changes).toEqual([{ key: "AQ==", value: value.toString("base64") }]);
});

test("a very long line is whole until it is freed, and then takes no memory", () => {
  const changes = Array.from({ length: 12 }, () => ({ key: randomBytes(2 ** 20) }));
  const draft = new Draft({ revision: 5, time: 0 });
  draft.add(changes);
  const { line } = draft.finish(new Map());
  expect(Buffer.concat(line).equals(encodeRevision({ revision: 5, time: 0, leases: {}, changes }))).toBe(true);
  freeLines(line);
  expect(line.reduce((sum, { length }) => sum + length, 0)).toBeLessThan(5 * 2 ** 20);
});

test("a revision that no segment can hold is a gap that names its cause", () => {
  const draft = new Draft({ revision: 5, time: 0 });
  const change = { key: Buffer.alloc(2 ** 20) };
  for (let n = 0; n < 89; n++) draft.add([change]);
  expect(() => draft.add([change, change])).toThrow("revision 5 has more than 120 MiB, too much for a segment");
});
