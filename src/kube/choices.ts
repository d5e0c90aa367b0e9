import { hasCode } from "./errors.js";

/** Tries the choices in order until Kubernetes accepts one. If it accepts none, the first error is thrown. */
export async function firstAccepted<Choice, Created>(
  choices: Choice[],
  create: (choice: Choice) => Promise<Created>,
): Promise<Created> {
  const refusals: unknown[] = [];
  for (const choice of choices) {
    try {
      return await create(choice);
    } catch (error) {
      // A call without a reply may have created the object, and the next choice would create a second one.
      if (hasCode(error, 0, 504)) throw error;
      refusals.push(error);
    }
  }
  throw refusals[0];
}
