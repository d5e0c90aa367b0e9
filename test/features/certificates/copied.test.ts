import { describe, expect, test } from "@jest/globals";
import { findCopiedSecrets } from "../../../src/features/certificates/copied.js";
import { KubeObject } from "../../../src/kube/kinds.js";
import { encode } from "../../../src/kube/secret.js";
import * as g from "../../given.js";
import { rows } from "../../rows.js";

const secret = (name: string, namespace?: string, content = {}) =>
  KubeObject.parse({
    metadata: { name, annotations: namespace ? { "etcd.quorate.dev/namespace": namespace } : {} },
    data: encode(content),
  });
const client = (namespace: string) => secret("demo-client", undefined, { host: `demo-client.${namespace}.svc` });
const running = g.voters(3);
const fresh = g.seeing({ clusterID: undefined });
const providing = g.spec({ tls: { mode: "Provided", caSecretName: "demo-ca" } });

test.each<[string, g.Change[], KubeObject[], string[]]>([
  ["its own", [], [client("ns"), secret("demo-ca", "ns"), secret("demo-keyring")], []],
  ["one that records another namespace", [running], [client("ns"), secret("demo-ca", "other")], ["demo-ca"]],
  ["not the CA that the spec names", [providing], [secret("demo-ca", "other")], []],
  ["without records, the witness last", [fresh], [client("other"), secret("demo-ca")], ["demo-ca", "demo-client"]],
  ["without records, none of a cluster that has run here", [running], [client("other"), secret("demo-ca")], []],
])("copied Secrets: %s", (_, changes, secrets, expected) => {
  expect(findCopiedSecrets(g.given(...changes), secrets).map(({ name }) => name)).toEqual(expected);
});

describe("a copied Secret", () => {
  const copied = (isDeleting: boolean) =>
    g.seeing({ copiedSecrets: [{ name: "demo-ca", origin: "other", isDeleting }] });
  rows([
    ["is deleted before anything is created", [copied(false)], "Delete Secret demo-ca"],
    ["blocks the first member until it is gone", [fresh, copied(true)], "wait: Creating"],
    ["stays while the cluster is paused", [copied(false), g.spec({ paused: true })], "wait: Paused"],
  ]);
});
