import { readFileSync } from "node:fs";
import { expect } from "@jest/globals";
import { until } from "../../../tools/lab/until.js";
import { helm, operatorsIn } from "../support/installation.js";
import { api, kubectl } from "../support/kube.js";
import { scenarioAlone } from "../support/scenario.js";

const noOperatorIn = (namespace: string) =>
  until("no operator is left", async () => (await api.list({ kind: "Pod", namespace })).items.length === 0);

scenarioAlone(
  "Helm for all namespaces, then kustomize with Roles only: no upgrade or uninstall touches a member",
  async (s) => {
    const system = await s.makeNamespace();
    await Promise.all(["team-a", "team-b"].map((name) => s.makeNamespace(name)));
    const release = (verb: string, ...args: string[]) => helm(verb, "quorate", ...args, `--namespace=${system}`);
    await release("install", "deploy/chart", "--wait");
    const cluster = await s.handle("demo", "team-a");
    await cluster.apply({ replicas: 1 });
    await cluster.ready();
    const [workload, { runs }, [old]] = [await s.workload(cluster), cluster, await operatorsIn(system)];

    await release("upgrade", "deploy/chart", "--set=args={--log-level=debug}", "--wait");
    await until(
      "only the new operator is left",
      async () => !(await api.get({ kind: "Pod", namespace: system, name: old.metadata.name })),
    );
    await cluster.passes(1);
    await release("uninstall");
    await noOperatorIn(system);
    await workload.wrote();

    await kubectl(["apply", "-k", "deploy/namespaced"]);
    expect(await kubectl(["get", "clusterrolebindings", "-o", "name"])).not.toContain("quorate");
    await cluster.scale(2);
    await cluster.expectWhole(2);
    const uninstall = /^kubectl (delete .*quorate-system.*)$/m.exec(readFileSync("docs/install.md", "utf8"))?.[1] ?? "";
    await kubectl(uninstall.split(" "));
    await noOperatorIn("quorate-system");
    expect(cluster.runs.slice(0, 1)).toEqual(runs);
    await workload.expectNothingLost();
  },
);
