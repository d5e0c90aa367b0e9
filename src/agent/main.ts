/** The program of a Job's Pod. It does one errand, and leaves the result or the cause as its termination message. */
import { writeFileSync } from "node:fs";
import { Errand, ERRAND_VARIABLE, FETCHED_PATH, SHELF_PATH, VARIABLES } from "../api/errand.js";
import { PORTS } from "../api/names.js";
import { MemberClient } from "../etcd/client.js";
import { discard } from "./catalog.js";
import { causeOf } from "./cause.js";
import { fetchSnapshot } from "./fetch.js";
import { Folder } from "./folder.js";
import { save } from "./save.js";
import type { Shelf } from "./shelf.js";

/** The kubelet keeps 4 KiB. */
const MAX_MESSAGE = 3500;
const variable = (name: keyof typeof VARIABLES): string | undefined => process.env[VARIABLES[name]];

function memberAt(host: string): MemberClient {
  const [ca, certificate, key] = [variable("ca"), variable("certificate"), variable("key")];
  const credentials = ca && certificate && key ? { ca, certificate, key, tokenKey: variable("tokenKey") } : undefined;
  return new MemberClient({ ip: host, name: host, ports: PORTS, credentials });
}

async function run(errand: Errand): Promise<string> {
  const { s3 } = errand.destination;
  const shelf: Shelf = s3 ? new (await import("./bucket.js")).Bucket(s3, variable("storeCA")) : new Folder(SHELF_PATH);
  switch (errand.kind) {
    case "Save":
      return JSON.stringify(await save(errand, memberAt(errand.host), shelf));
    case "Fetch":
      return fetchSnapshot(errand, shelf, FETCHED_PATH);
    case "Delete":
      return discard(shelf, errand.key).then(() => "deleted");
  }
}

function finish(code: number, message: string): never {
  console.log(JSON.stringify({ msg: message, peakMemoryBytes: process.resourceUsage().maxRSS * 1024 }));
  writeFileSync("/dev/termination-log", message.slice(0, MAX_MESSAGE));
  process.exit(code);
}

process.once("SIGTERM", () => finish(1, "its Pod was stopped"));
await run(Errand.parse(JSON.parse(process.env[ERRAND_VARIABLE] ?? "{}"))).then(
  (result) => finish(0, result),
  (error: unknown) => finish(1, causeOf(error)),
);
