import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { createKeys } from "../../src/features/certificates/keys.js";
import { comparableHashes } from "../../src/etcd/hashes.js";
import { readPeerHash } from "../../src/etcd/http.js";
import { until } from "../../tools/lab/until.js";
import { ETCD_MINORS } from "../../tools/lab/versions.js";
import { connect } from "../etcd-client.js";
import { withProcesses } from "./processes.js";

describe.each(["3.5.6", ...ETCD_MINORS])("etcd %s", (version) => {
  test(
    "hashes can be compared on an idle cluster that is compacted up to its last revision",
    withProcesses(async (processes) => {
      const [first, second] = await processes.found(version, 2);
      const client = connect(first.endpoint);
      for (const value of ["a", "b", "c"]) await client.put("key").value(value);
      client.close();
      const { revision } = await first.probe();
      await first.ask((member) => member.compact(revision));
      await second.answer((it) => it.isLinearizable);
      await second.kill();
      await second.start(version, [first, second], "existing");
      await second.answer((it) => it.isLinearizable);
      const askers = [
        (at: number) => first.ask((member) => member.hash(at)),
        (at: number) => readPeerHash(second.endpoint, at, second.peerCredentials),
      ];
      const [one, other] = await until("they can be compared", () => comparableHashes(revision, askers));
      expect([one, one?.revision]).toEqual([other, revision]);
    }),
  );

  test(
    "the call that blocks no client reads the database before the hash that does",
    withProcesses(async (processes) => {
      const [member] = await processes.found(version, 1, { "log-level": "debug" });
      await member.ask((client) => client.hash(0));
      const calls = () => [...member.log.matchAll(/etcdserverpb.Maintenance\/(Hash\w*)/g)].map(([, method]) => method);
      await until("etcd has logged the hash", () => calls().includes("HashKV"));
      expect([...new Set(calls())]).toEqual(["Hash", "HashKV"]);
    }),
  );

  test(
    "a token that the operator signs is root's, before and after authentication is turned on",
    withProcesses(async (processes) => {
      const [member, tokenKey] = [await processes.add(), (await createKeys()).privateKey];
      writeFileSync(join(member.folder, "token.key"), tokenKey);
      member.template = { clientAuth: "Disabled", tokens: "JWT" };
      await member.start(version, [member], "new");
      await member.answer((it) => it.isLinearizable);
      const asRoot = { ...member.endpoint, tokenKey };
      const accounts = ["root", "app"].map((name) => ({
        name,
        permissions: [{ prefix: "é", access: "Read" as const }],
      }));
      for (let round = 0; round < 2; round++)
        expect(await member.ask((client) => client.accounts.apply(accounts), asRoot)).toMatchObject({ taken: [] });
      await member.ask((client) => client.defragment(), asRoot);
      await expect(member.ask((client) => client.defragment())).rejects.toThrow("user name is empty");
      await member.ask((client) => client.accounts.disable(), asRoot);
      await member.ask((client) => client.defragment());
    }),
  );
});
