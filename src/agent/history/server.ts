import { createServer } from "node:http";
import { SHIPPER_PORT, ShipperQuery } from "../../api/shipping.js";
import type { Shipper } from "./shipper.js";

/** Serves the shipper's report to the operator. The report contains revisions and times, and no keys. */
export function serve(shipper: Shipper): void {
  const server = createServer(({ url = "" }, response) => {
    const query = ShipperQuery.safeParse(Object.fromEntries(new URLSearchParams(url.split("?")[1])));
    if (query.success)
      response.setHeader("Content-Type", "application/json").end(JSON.stringify(shipper.report(query.data)));
    else response.writeHead(400).end();
  });
  server.listen(SHIPPER_PORT);
}
