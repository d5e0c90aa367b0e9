import { createServer } from "node:http";
import { SHIPPER_PORT } from "../../api/shipping.js";
import type { Shipper } from "./shipper.js";

/** Tells the operator how the shipping stands. The report holds revisions and times, and no key. */
export function serve(shipper: Shipper): void {
  const server = createServer(({ url = "" }, response) => {
    const query = new URLSearchParams(url.split("?")[1]);
    const report = shipper.report(query.get("lastBackup") ?? undefined, Number(query.get("closedGap")));
    response.setHeader("Content-Type", "application/json").end(JSON.stringify(report));
  });
  server.listen(SHIPPER_PORT);
}
