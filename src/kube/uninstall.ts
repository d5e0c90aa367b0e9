/**
 * Deleting a CRD deletes all its objects and bypasses admission policies. It must not be taken as a request to delete
 * their data.
 */
import { CustomObjectsApi } from "@kubernetes/client-node";
import { z } from "zod";
import type { KubeApi } from "./api.js";
import { requestPathParts, type Kind } from "./kinds.js";

const Discovery = z.object({ resources: z.array(z.object({ name: z.string(), verbs: z.array(z.string()) })) });

/**
 * Whether the CRD of this kind is being deleted. Discovery then lists no `create` verb for it. Reading discovery needs
 * no permission, so this also works in an installation that has only Roles.
 */
export async function isUninstalling({ transport }: KubeApi, kind: Kind): Promise<boolean> {
  const { group, version, plural } = requestPathParts({ kind });
  const reply = await new CustomObjectsApi(transport.configuration()).getAPIResources({ group, version });
  return !Discovery.parse(reply).resources.some(({ name, verbs }) => name === plural && verbs.includes("create"));
}
