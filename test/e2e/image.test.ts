import { expect } from "@jest/globals";
import { until } from "../lab/until.js";
import { kubectl, operatorPod } from "./support/kube.js";
import { scenario } from "./support/scenario.js";

scenario("the operator runs as non-root on a read-only file system", async () => {
  const { metadata } = await until(
    "the operator runs",
    async () => (await operatorPod()).status.containerStatuses[0].ready && operatorPod(),
  );
  const node = (code: string) => kubectl(["-n", "quorate-system", "exec", metadata.name, "--", "node", "-p", code]);
  expect(await node("process.getuid()")).toBe("65532\n");
  await expect(node("fs.writeFileSync('/tmp/x', '')")).rejects.toThrow("EROFS");
});
