import { Spec } from "../api/spec.js";
import { StoredState } from "../api/stored-state.js";

export interface Users {
  /** Changes with any user, permission or password. Undefined while a Secret has yet to be written. */
  digest?: string;
  /** Why some of them cannot be applied. */
  problems: string[];
}

/** The wanted names that somebody else's users have, and keep. */
export const takenNamesOf = ({ spec, storedState }: { spec: Spec; storedState: StoredState }): string[] =>
  spec.auth.takeOver ? [] : (storedState.users?.taken ?? []);
