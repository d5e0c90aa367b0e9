import { expect, test } from "@jest/globals";
import { Spec } from "../../../src/api/spec.js";
import { recordedSpec } from "../../../src/features/backup/recorded-spec.js";

const SECRET = "hunter2";

test("the recorded spec has no secret, names what it omits, and is a spec", () => {
  const annotations = { token: SECRET };
  const fromSecret = { name: "B", valueFrom: { secretKeyRef: { name: "s", key: "k" } } };
  const pod = { env: [{ name: "HTTPS_PROXY", value: `http://a:${SECRET}@proxy` }, fromSecret] };
  const { spec, omittedFromSpec } = recordedSpec(
    Spec.parse({
      version: "3.7.5",
      options: { "snapshot-count": 5000, "log-level": "debug", "discovery-password": 1234, other: SECRET },
      inheritedMetadata: { annotations, labels: { team: "a" } },
      services: [{ name: "a", annotations }],
      podTemplate: { metadata: { annotations }, spec: { ...pod, containers: [{ args: [SECRET] }] } },
      backup: {
        destination: { s3: { bucket: "b", endpoint: `https://s3/?key=${SECRET}`, credentialsSecretName: "s3" } },
        podTemplate: { spec: pod },
      },
      restore: { backupName: "old" },
      paused: true,
    }),
  );
  expect(JSON.stringify([spec, omittedFromSpec])).not.toMatch(/hunter2|1234|backupName|paused/);
  expect(Spec.parse(spec)).toMatchObject({
    version: "3.7.5",
    options: { "snapshot-count": 5000, "log-level": "debug" },
    inheritedMetadata: { labels: { team: "a" } },
    podTemplate: { spec: { env: [fromSecret] } },
    backup: { destination: { s3: { endpoint: "https://s3/", credentialsSecretName: "s3" } } },
  });
  expect(omittedFromSpec).toEqual(
    expect.arrayContaining([
      "spec.options.other",
      "spec.podTemplate.spec.env[0]",
      "spec.backup.destination.s3.endpoint",
    ]),
  );
});

test("of a spec that is too large for a variable, only the largest setting is omitted", () => {
  const permissions = Array.from({ length: 64 }, (_, i) => ({ prefix: String(i).padEnd(1000, "x") }));
  const users = ["a", "b", "c"].map((name) => ({ name, permissions }));
  const { spec, omittedFromSpec } = recordedSpec(Spec.parse({ auth: { enabled: true, users } }));
  expect([spec?.auth, omittedFromSpec]).toEqual([{ enabled: true, takeOver: false }, ["spec.auth.users"]]);
});

test("the recorded spec of a site that was invited would restore, and not wait for another site", () => {
  const { spec } = recordedSpec(Spec.parse({ site: { name: "west", role: "Standby", invitationSecretName: "a" } }));
  const { name, role, invitationSecretName } = Spec.parse(spec).site!;
  expect([name, role, invitationSecretName]).toEqual(["west", "Voter", undefined]);
});
