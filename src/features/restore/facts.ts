/** What the observation of a cluster knows about its restores. */
import { RestoreSpec, RestoreStatus } from "../../api/restore.js";

export interface ObservedRestore {
  name: string;
  uid: string;
  spec: RestoreSpec;
  status?: RestoreStatus;
  /** Why its snapshot cannot be found. */
  missingSnapshot?: { problem: string; isComing?: boolean };
}
