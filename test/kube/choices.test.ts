import { expect, test } from "@jest/globals";
import { firstAccepted } from "../../src/kube/choices.js";
import { KubeError } from "../../src/kube/errors.js";

const failingFirst = (code: number) => (choice: string) =>
  choice === "first" ? Promise.reject(new KubeError(code, "", "the first failed")) : Promise.resolve(choice);

test("the next choice is tried after a refusal", async () => {
  expect(await firstAccepted(["first", "second"], failingFirst(403))).toBe("second");
});

test.each([0, 504])("no other choice is tried after the code %d, since the object may exist", async (code) => {
  await expect(firstAccepted(["first", "second"], failingFirst(code))).rejects.toThrow("the first failed");
});
