import type { Ledger } from "../api/ledger.js";
import type { Notice } from "../model/step.js";

/** One change to the ledger, with the events that announce it. */
export interface Entry {
  change: Partial<Ledger>;
  notices?: Notice[];
}
