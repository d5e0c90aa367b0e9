import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { parseSelector } from "../../src/kube/selector.js";

const key = fc.constantFrom("a", "in", "example.com/b", "constructor");
const value = fc.constantFrom("", "x", "notin", "v1.2_3");
const space = fc.constantFrom("", " ", "  ");

/** A requirement as a person may type it, and what Kubernetes takes it to mean. */
const requirement = fc
  .tuple(key, fc.array(value, { minLength: 1, maxLength: 3 }), space)
  .chain(([key, values, gap]) => {
    const set = `${gap}(${gap}${values.join(`${gap},${gap}`)})`;
    return fc.constantFrom<[string, (labels: Map<string, string>) => boolean]>(
      [key, (labels) => labels.has(key)],
      [`!${gap}${key}`, (labels) => !labels.has(key)],
      [[key, "=", values[0]].join(gap), (labels) => labels.get(key) === values[0]],
      [[key, "==", values[0]].join(gap), (labels) => labels.get(key) === values[0]],
      [[key, "!=", values[0]].join(gap), (labels) => labels.get(key) !== values[0]],
      [`${key} in${set}`, (labels) => values.some((each) => each === labels.get(key))],
      [`${key} notin${set}`, (labels) => values.every((each) => each !== labels.get(key))],
    );
  });

test("a selector matches exactly if each of its requirements does", () => {
  const agrees = fc.property(fc.array(requirement), space, fc.array(fc.tuple(key, value)), (all, gap, pairs) => {
    const matches = parseSelector(all.map(([text]) => text).join(`${gap},${gap}`));
    expect(matches(Object.fromEntries(pairs))).toBe(all.every(([, means]) => means(new Map(pairs))));
  });
  fc.assert(agrees, { seed: 1, numRuns: 2000 });
});

test.each([
  "a: b",
  "a=b,",
  "a=b c",
  "a in b",
  "a in (b",
  "a in (b))",
  "!a=b",
  "a===b",
  "=b",
  "a=(b,c)",
  "'a=b'",
  "a>1",
])("%j is refused, with examples", (text) => expect(() => parseSelector(text)).toThrow(/cannot have .* write shard=a/));
