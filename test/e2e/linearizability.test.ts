import { expect } from "@jest/globals";
import { until } from "../../tools/lab/until.js";
import { Register } from "./chaos/register.js";
import { scenario } from "./support/scenario.js";

scenario("Porcupine rejects what clients see with a second cluster behind their Service", async (s) => {
  const spec = { replicas: 1, tls: { mode: "Disabled" } };
  const [first] = await Promise.all([s.cluster(spec, "first"), s.cluster(spec, "second")]);
  await first.kubectl(["apply", "-f", "-"], {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "both" },
    spec: { selector: { "app.kubernetes.io/managed-by": "quorate" }, ports: [{ port: 2379 }] },
  });
  const { clusterIP } = (await first.get("Service", "both")).spec;
  const register = new Register({ ...(await first.endpoint()), ip: clusterIP });
  s.finally(() => register.stop());
  const writers = () => new Set(register.history.acknowledged.map(({ clusterID }) => clusterID));
  await until("both have taken a write", () => writers().size === 2);
  await register.wrote(50);
  expect(await register.violations()).toContain("Porcupine says Illegal");
});
