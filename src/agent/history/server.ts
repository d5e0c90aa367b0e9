import { createServer } from "node:http";
import { SHIPPER_PORT } from "../../api/agent-task.js";
import type { Shipper } from "./shipper.js";

/** Tells the operator how the shipping stands. The report holds revisions and times, and no key. */
export function serve(shipper: Shipper): void {
  const server = createServer(({ url = "" }, response) => {
    const lastBackup = new URLSearchParams(url.split("?")[1]).get("lastBackup") ?? undefined;
    response.setHeader("Content-Type", "application/json").end(JSON.stringify(shipper.report(lastBackup)));
  });
  server.listen(SHIPPER_PORT);
}
