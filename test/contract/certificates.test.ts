/** What etcd does while the files of its certificate are replaced. */
import { writeFileSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { createKeys } from "../../src/features/certificates/keys.js";
import { ETCD_MINORS } from "../../tools/lab/versions.js";
import { https } from "../e2e/support/tls.js";
import { withProcesses } from "./processes.js";

describe.each(ETCD_MINORS)("certificates in etcd %s", (version) => {
  test.concurrent(
    "a key that does not match the certificate fails new handshakes, and no open connection",
    withProcesses(async (processes) => {
      const [member] = await processes.found(version, 1);
      const handshake = () => https(member.endpoint, "/version", { port: member.endpoint.ports.client });
      await member.ask(async (client) => {
        await client.list(true, 10_000);
        expect((await handshake()).code).toBe(200);
        writeFileSync(`${member.folder}/tls.key`, (await createKeys()).privateKey);
        await expect(handshake()).rejects.toThrow("alert internal error");
        await client.list(true, 10_000);
      });
    }),
  );
});
