/** A member's address, and the copy of it on the PVC. */
import { describe, expect, test } from "@jest/globals";
import { Address } from "../../src/api/address.js";
import { ANNOTATIONS } from "../../src/api/names.js";
import { plan } from "../../src/controller/plan.js";
import { localAddress } from "../../src/member/facts/address.js";
import * as g from "../given.js";

const byName = { peerURL: g.urlOf("demo-1"), clientURL: "https://demo-1.ns.svc:2379" };
const elsewhere = { peerURL: "https://elsewhere:2380", clientURL: "https://elsewhere:2379" };

test.each([
  ["of an earlier release", undefined],
  ["that was edited", elsewhere],
])("a PVC %s gets its member's address, and nothing else happens", (_, address) => {
  expect(plan(g.given(g.voters(3), g.pvc("demo-1", { address }))).due).toEqual([
    expect.objectContaining({ kind: "RecordMember", annotations: { [ANNOTATIONS.address]: JSON.stringify(byName) } }),
  ]);
});

test("a PVC that records somebody else's address does not take that member", () => {
  const joiner = g.all(g.planned("demo-3"), g.pvc("demo-3", { address: elsewhere }));
  const { members } = g.given(g.voters(3), joiner, g.unknownMember({}));
  expect(members.slice(3).map(({ owner, address, etcdMember }) => [owner, address.peerURL, etcdMember?.id])).toEqual([
    [{ kind: "Local", ordinal: 3 }, g.urlOf("demo-3"), undefined],
    [{ kind: "Unknown" }, elsewhere.peerURL, "ff"],
  ]);
});

describe("where peers are addressed by cluster IP", () => {
  const recorded = { ...byName, peerURL: "https://10.0.0.1:2380" };
  const etcdMember = { peerURLs: ["https://10.0.0.2:2380"] };

  test.each([
    ["the Service's IP comes first", "10.0.0.3", etcdMember, {}, "https://10.0.0.3:2380"],
    ["without the Service, etcd's list", undefined, etcdMember, {}, etcdMember.peerURLs[0]],
    ["without either, the PVC's record", undefined, undefined, {}, recorded.peerURL],
    ["but not before the member was added", undefined, undefined, { memberID: undefined }, byName.peerURL],
    ["and not on a copy from another namespace", undefined, undefined, { namespace: "other" }, byName.peerURL],
  ])("%s", (_, ip, listed: any, edits, peerURL) => {
    const observed = g.given(g.voters(3), g.pvc("demo-1", { address: recorded, ...edits }));
    const records = { ...observed, constraints: { peerAddress: "ClusterIP" } } as const;
    expect(localAddress(records, { ...observed.members[1], etcdMember: listed }, ip).address.peerURL).toBe(peerURL);
  });
});

test.each([
  ["https://[fd00::1]:2380", true],
  ["https://a:2380,other=https://b:2380", false],
  ["https://$(HOST):2380", false],
  ["", false],
])("a record with the peer URL %j is readable: %s", (peerURL, isReadable) => {
  expect(Address.safeParse({ ...byName, peerURL }).success).toBe(isReadable);
});
