import { expect, test } from "@jest/globals";
import { nextPodSchemes } from "../../../src/member/facts/schemes.js";
import * as g from "../../given.js";

test.each([
  ["http", "3.5.7", ["http"]],
  ["http", "3.5.8", ["http", "https"]],
  ["https", "3.5.7", ["https"]],
  ["https", "3.5.8", ["http", "https"]],
])("with plaintext clients allowed, a member that has had %s starts on %s with %j", (scheme, version, client) => {
  const observed = g.given(
    g.voters(1),
    g.spec({ tls: { plaintextClients: "Allowed" } }),
    g.storedState({ tls: scheme === "https" }),
    g.pvc("demo-0", { scheme }),
    g.seeing({ certificates: { inSecrets: { "demo-0": ["client:a", "peer:a"] } } }),
  );
  expect(nextPodSchemes(observed, observed.members[0], version)).toEqual({ client, peer: scheme });
});
