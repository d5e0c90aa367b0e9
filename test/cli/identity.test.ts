import { expect, test } from "@jest/globals";
import { generateIdentity, identityToRecipient } from "age-encryption";
import { identityProblem } from "../../src/cli/identity.js";

test("a restore is refused before its prompt unless the Secret holds an identity of the snapshot", async () => {
  const [right, wrong] = [await generateIdentity(), await generateIdentity()];
  const recipients = [await identityToRecipient(right)];
  expect(await identityProblem(`# keys\r\n${wrong}\r\n${right}\r\n`, "keys", recipients)).toBeUndefined();
  expect(await identityProblem(wrong, "keys", recipients)).toBe(
    `the Secret keys has no identity for any of its recipients: ${recipients[0]}`,
  );
  expect(await identityProblem(undefined, "keys", recipients)).toContain("--from-file=identity=FILE");
});
