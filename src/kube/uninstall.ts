/** Deleting a CRD deletes all its objects, past every admission policy. That is no request to delete their data. */
import { CustomObjectsApi } from "@kubernetes/client-node";
import { z } from "zod";
import type { KubeApi } from "./api.js";
import { resourceOf, type Kind } from "./kinds.js";

const Discovery = z.object({ resources: z.array(z.object({ name: z.string(), verbs: z.array(z.string()) })) });

/**
 * Whether the CRD of that kind is being deleted. The API server's discovery then lists no `create` for it, and reading
 * that needs no right, so this works in an install with Roles only.
 */
export async function isUninstalling({ transport }: KubeApi, kind: Kind): Promise<boolean> {
  const { group, version, plural } = resourceOf({ kind });
  const reply = await new CustomObjectsApi(transport.configuration()).getAPIResources({ group, version });
  return !Discovery.parse(reply).resources.some(({ name, verbs }) => name === plural && verbs.includes("create"));
}
