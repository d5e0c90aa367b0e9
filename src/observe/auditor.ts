import { comparableHashes } from "../etcd/hashes.js";
import type { Links } from "../etcd/links.js";
import type { Audit } from "../model/audit.js";
import type { Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { votersOf } from "../model/roster.js";
import { hasAlarm } from "../model/space.js";

/** A hash reads the whole database, so a larger one is compared less often. */
const EVERY_MS = { least: 120_000, perMebibyte: 2000, inDoubt: 5000 };

/** Compares the voters' hashes beside the passes: now and then, after a member has started, and when CORRUPT is raised. */
export class Auditor {
  private last?: Omit<Audit, "isCurrent"> & { subject: string };
  private next = { subject: "", at: 0 };
  private isBusy = false;

  constructor(private readonly links: Links) {}

  /** The latest result. It starts another comparison if one is due. */
  consult(cluster: Observation): Audit | undefined {
    const voters = votersOf(cluster).filter(({ isHealthy }) => isHealthy);
    const isAlarmed = hasAlarm(cluster, "CORRUPT");
    const subject = JSON.stringify([
      isAlarmed,
      voters.map(({ name, pod }) => [name, pod?.uid, pod?.container.restarts]),
    ]);
    const isOpen = isAlarmed || (this.last?.groups.length ?? 0) > 1;
    // Two versions need not hash alike, and a rollout restarts each member anyway.
    const isAtRest =
      cluster.ledger.rollout?.state !== "Rolling" && new Set(voters.map(({ answer }) => answer?.version)).size === 1;
    const isDue = subject !== this.next.subject || cluster.now >= this.next.at;
    if (isDue && !this.isBusy && voters.length > 0 && (isOpen || (isAtRest && voters.length > 1))) {
      void this.audit(voters, subject, isOpen);
    }
    return (
      this.last && { revision: this.last.revision, groups: this.last.groups, isCurrent: this.last.subject === subject }
    );
  }

  private async audit(voters: Member[], subject: string, isOpen: boolean): Promise<void> {
    this.isBusy = true;
    const revision = Math.min(...voters.map(({ answer }) => answer?.revision ?? 0));
    const size = Math.max(...voters.map(({ answer }) => answer?.dbSize ?? 0)) / 2 ** 20;
    const groups = await this.confirmed(voters, revision).catch(() => undefined);
    if (groups) this.last = { subject, revision, groups };
    const isSettled = groups?.length === 1 && !isOpen;
    const rest = (isSettled ? EVERY_MS.least : EVERY_MS.inDoubt) + size * EVERY_MS.perMebibyte;
    this.next = { subject, at: Date.now() + rest };
    this.isBusy = false;
  }

  /** A member loses its data for a difference, so one counts only if it shows twice. */
  private async confirmed(voters: Member[], revision: number): Promise<string[][] | undefined> {
    const groups = await this.compare(voters, revision);
    const isSure =
      groups.length === 1 || JSON.stringify(await this.compare(voters, revision)) === JSON.stringify(groups);
    return isSure ? groups : undefined;
  }

  private async compare(voters: Member[], revision: number): Promise<string[][]> {
    const askers = voters.map(({ name }) => (at: number) => {
      return this.links.clientOf(name)?.hash(at) ?? Promise.reject(new Error(`${name} is gone`));
    });
    const hashes = (await comparableHashes(revision, askers)).map(({ hash }) => hash);
    return [...new Set(hashes)].map((hash) => voters.filter((_, i) => hashes[i] === hash).map(({ name }) => name));
  }
}
