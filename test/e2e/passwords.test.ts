import { expect } from "@jest/globals";
import { until } from "../../tools/lab/until.js";
import { backUp, pvcFor } from "./support/backups.js";
import { pluginFromSource } from "./support/plugin.js";
import { scenario } from "./support/scenario.js";
import { plainGateway } from "./support/tls.js";
import { wipe } from "./support/volumes.js";

const WRITTEN = "revision";
const logsIn = (cluster, name: string, password: string) =>
  until(`${name} can log in`, async () => plainGateway(await cluster.endpoint(cluster.status.leader), name, password));

scenario("passwords over plain HTTP: repair, backups and the plugin work, and the password can change", async (s) => {
  const cluster = await s.handle();
  await cluster.putSecret("etcd-root", { password: "first $(word)" });
  await cluster.kubectl(["apply", "-f", "deploy/examples/password.yaml"]);
  await cluster.ready();
  await cluster.has("UsersReady", "UsersApplied", /in the clear/);
  await expect(cluster.etcdctl(["get", "a"])).rejects.toThrow("user name is empty");
  const { password = "" } = await cluster.secret("demo-user-patroni");
  const [giver = ""] = cluster.followers;
  const write = await plainGateway(await cluster.endpoint(giver), "patroni", password);
  expect([await write("/service/a"), await write("/other")]).toEqual([
    expect.stringContaining(WRITTEN),
    expect.stringContaining("permission denied"),
  ]);

  await wipe(cluster, giver);
  await cluster.reaches("is repaired", ({ reason }) => reason === "ClusterReady" && cluster.ids["demo-3"]);
  // The member that gave this login is gone, and this one did not exist then.
  expect(await write("/service/b", await cluster.endpoint("demo-3"))).toContain(WRITTEN);

  const { runs } = cluster;
  await cluster.putSecret("etcd-root", { password: "second" });
  await logsIn(cluster, "root", "second");
  await expect(plainGateway(await cluster.endpoint(), "root", "first $(word)")).rejects.toThrow(
    "authentication failed",
  );
  await cluster.has("UsersReady", "UsersApplied");
  const keys = await pluginFromSource(s.namespace)(["etcdctl", "demo", "--", "get", "--prefix", "/", "--keys-only"]);
  expect(keys.trim().split(/\s+/)).toEqual(["/service/a", "/service/b"]);
  await pvcFor(cluster, "snapshots");
  expect(await backUp(cluster, "now", { destination: { volume: { claimName: "snapshots" } } })).toMatchObject({
    phase: "Succeeded",
  });

  await cluster.kubectl(["delete", "secret", "etcd-root"]);
  await cluster.has("UsersReady", "UserInvalid", /etcd-root of the user root does not exist/);
  await logsIn(cluster, "root", "second");
  expect(cluster.runs).toEqual(runs);
  expect(JSON.stringify([cluster.history, await cluster.events(), await cluster.list("ConfigMap")])).not.toMatch(
    /first \$|"second/,
  );
});

for (const version of ["3.5.15", "3.7.5"]) {
  scenario(
    `users that were made by hand on ${version} are taken over, and authentication goes off again`,
    async (s) => {
      const cluster = await s.cluster({ replicas: 2, version, tls: { mode: "Disabled" } });
      const byHand = ["user add root:theirs", "user add app:its-own", "role add wide", "user grant-role app wide"];
      for (const command of [...byHand, "role grant-permission wide --prefix readwrite /", "auth enable"])
        await cluster.etcdctl(command.split(" "), "demo-0");
      await cluster.reaches("is locked out", ({ reason }) => reason === "LockedOut" || reason === "CannotObserve");

      await cluster.putSecret("root", { password: "mistyped" });
      await cluster.putSecret("app", { password: "its-own" });
      const users = [
        { name: "app", method: "Password", passwordSecretName: "app", permissions: [{ prefix: "/app/" }] },
      ];
      await cluster.patch({ auth: { enabled: true, rootPasswordSecretName: "root", users }, replicas: 3 });
      await cluster.reaches("names the password", (status) => JSON.stringify(status).includes("authentication failed"));
      await cluster.putSecret("root", { password: "theirs" });
      await cluster.has("UsersReady", "UserInvalid", /a user root .* set spec.auth.takeOver.* a user app/);
      await until("no Secret has a password", async () => !(await cluster.secret("demo-client")).password);
      await cluster.ready();
      expect(await (await logsIn(cluster, "app", "its-own"))("/other")).toContain(WRITTEN);

      await cluster.patch({ auth: { takeOver: true } });
      await cluster.has("UsersReady", "UsersApplied");
      const write = await logsIn(cluster, "app", "its-own");
      expect([await write("/app/a"), await write("/other")]).toEqual([
        expect.stringContaining(WRITTEN),
        expect.stringContaining("permission denied"),
      ]);
      expect((await cluster.secret("demo-client")).password).toBe("theirs");

      await cluster.patch({ auth: { enabled: false } });
      await cluster.reaches(
        "has no keys",
        ({ reason }) => reason === "ClusterReady" && cluster.pods.every(({ spec }) => spec.volumes.length === 1),
      );
      await cluster.expectWhole(3);
      expect(await cluster.read("/app/a")).toBe("x");
    },
  );
}
