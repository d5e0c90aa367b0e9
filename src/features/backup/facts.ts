/** What the observation of a cluster knows about its backups. */
import { BackupStatus } from "../../api/backup.js";
import { Shipping } from "../../api/shipping.js";

export interface Backup {
  name: string;
  createdAt: number;
  status?: BackupStatus;
  /** For a scheduled one. `missed` is an earlier time that got no backup. */
  slot?: { due: number; schedule: string; missed?: number };
  /** For one that quorate made outside the schedule. */
  madeFor?: string;
}

/** What the cluster's status is made from. */
export interface ShippingFacts extends Partial<Shipping> {
  clusterID?: string;
  /** A digest of the folder and the recipients that the report is about. */
  settings?: string;
}
