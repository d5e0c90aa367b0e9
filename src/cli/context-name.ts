import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { flagValue } from "./arguments.js";

/** The kubeconfig context that these flags of kubectl select. It is empty if there is no kubeconfig, as in a Pod. */
export async function findContextName(flags: string[]): Promise<string> {
  const given = flagValue(flags, "context");
  if (given) return given;
  return promisify(execFile)("kubectl", [...flags, "config", "current-context"]).then(
    ({ stdout }) => stdout.trim(),
    () => "",
  );
}
