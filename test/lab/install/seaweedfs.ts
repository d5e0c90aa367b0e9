import { join } from "node:path";
import { which } from "../shell.js";
import { SEAWEEDFS } from "../versions.js";
import { cached } from "./cache.js";
import { condaInstall } from "./download.js";

/** The folder that holds `weed`, the lab's S3 server, unless there is no way to install it. */
export async function installSeaweedFS(): Promise<string[]> {
  if (!which("micromamba")) return [];
  const home = await cached(`seaweedfs-${SEAWEEDFS}`, `Installing SeaweedFS ${SEAWEEDFS}`, (folder) =>
    condaInstall(join(folder, "prefix"), [`seaweedfs=${SEAWEEDFS}`]),
  );
  return [join(home, "prefix", "bin")];
}
