import { describe, expect, test } from "@jest/globals";
import { certificateStatus } from "../../../src/features/certificates/status.js";
import * as g from "../../given.js";
import { rows } from "../../rows.js";

const three = g.voters(3);
const drained = (name: string) => g.all(g.drained(name), g.lasting(3));

describe("a new CA", () => {
  const old = ["client:old", "peer:old"];
  const trust = (signers = old, trusted = [...old, "client:new", "peer:new"]) =>
    g.seeing({ certificates: { trusted, oldest: old, signers } });
  rows([
    ["Pods of an earlier release are current", [three, trust(old, old)], "wait: nothing"],
    ["members restart one at a time", [three, trust(), drained("demo-2")], "Restart demo-2"],
    ["while all are well", [three, trust(), g.pod("demo-1", { ready: false })], "wait: RotatingCA"],
    ["after expiry, without quorum too", [three, g.noQuorum, trust(["client:new", "peer:old"])], "DeletePod demo-0"],
    [
      "one at a time while the peers still agree",
      [three, g.noQuorum, trust(["client:new", "peer:old"]), g.pod("demo-0", { deleteBy: g.NOW })],
      "wait: nothing",
    ],
  ]);
});

test.each([false, true])(
  "without client certificates, status says if anybody has full rights (auth: %s)",
  (enabled) => {
    const trusted = ["client:a", "peer:a"];
    const observed = g.given(
      three,
      g.spec({ tls: { clientAuth: "Disabled" }, auth: { enabled } }),
      g.seeing({ certificates: { trusted, oldest: trusted, signers: trusted } }),
    );
    const message = certificateStatus(observed).conditions?.CertificatesReady?.message;
    expect(message?.includes("Anybody who reaches the Service")).toBe(!enabled);
  },
);
