import { hasCode, errorMessage } from "./errors.js";

/**
 * OpenShift and similar platforms reject a Pod that sets its own user or group, and assign them to a Pod that does not.
 */
export async function withUserIDs<T>(create: (assignsIDs: boolean) => Promise<T>): Promise<T> {
  try {
    return await create(false);
  } catch (error) {
    if (!hasCode(error, 400, 403) || !/runAsUser|runAsGroup|fsGroup/.test(errorMessage(error))) throw error;
    return create(true);
  }
}
