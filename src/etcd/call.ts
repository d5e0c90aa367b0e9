import { EtcdError } from "./errors.js";

/** Longer than etcd's own timeout for a write, so that its words reach us. */
export const CHANGE_MS = 8000;

/** One call with a deadline. Whatever goes wrong is an EtcdError. */
export async function call<T>(ms: number, send: (options: { deadline: number }) => Promise<T>): Promise<T> {
  try {
    return await send({ deadline: Date.now() + ms });
  } catch (error) {
    throw new EtcdError(error);
  }
}
