import { expect, test } from "@jest/globals";
import { plainKey, showKey } from "../../src/cli/keys.js";

test.each([
  [Buffer.from("/café/a b\\c"), "/café/a b\\c"],
  [Buffer.of(0x61, 0xff), '"a\\xff"'],
  [Buffer.from('"a\\xff"'), '"\\"a\\\\xff\\""'],
  [Buffer.from("é\n\x1b[2J"), '"é\\x0a\\x1b[2J"'],
  [Buffer.from("a "), '"a "'],
  [Buffer.from("a\u200b"), '"a\\xe2\\x80\\x8b"'],
])("a key shows every byte: %#", (key, shown) => expect(showKey(key)).toBe(shown));

test("the shortcut for plain keys shows what showKey would", () => {
  for (let byte = 0; byte < 256; byte++) {
    const key = Buffer.of(byte, 0x61, byte);
    expect([undefined, showKey(key)]).toContain(plainKey(key.toString("base64")));
  }
  expect(plainKey(btoa("/orders/7"))).toBe("/orders/7");
});
