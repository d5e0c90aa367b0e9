import { hasCode, messageOf } from "./errors.js";

/** OpenShift and its kin refuse a Pod that names its own user or group, and give one to a Pod that does not. */
export async function withUserIDs<T>(make: (assignsIDs: boolean) => Promise<T>): Promise<T> {
  try {
    return await make(false);
  } catch (error) {
    if (!hasCode(error, 400, 403) || !/runAsUser|runAsGroup|fsGroup/.test(messageOf(error))) throw error;
    return make(true);
  }
}
