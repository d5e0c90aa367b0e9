import { expect, test } from "@jest/globals";
import { agentOf } from "../../src/cluster/objects/job.js";

const save = { kind: "Save", destination: { s3: { bucket: "b" } }, key: "a.db" };

test.each([
  [{}, "QUORATE_ERRAND"],
  [{ key: "a.db.age" }, "QUORATE_TASK"],
  [{ isRestored: true }, "QUORATE_TASK"],
  [{ destination: { s3: { bucket: "b", kmsKeyID: "k" } } }, "QUORATE_TASK"],
  [{ destination: { gcs: { bucket: "b" } } }, "QUORATE_TASK"],
])("the first release's agent is given a backup with %j only if it would do all of it", (more, variable) =>
  expect(agentOf("image", { ...save, ...more } as any, {}).env?.map(({ name }) => name)).toEqual([variable]),
);
