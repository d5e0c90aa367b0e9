import type { Entry } from "../../src/model/facts.js";
import { quorumOf } from "../../src/model/view.js";

const NOT_FOUND = "etcdserver: member not found";
const URL_EXISTS = "etcdserver: Peer URLs already exists";
const UNHEALTHY = "etcdserver: unhealthy cluster";
const TOO_FEW_STARTED = "etcdserver: re-configuration failed due to not enough started members";

/** What the member that takes a call knows of the others. */
export interface Peers {
  isUp(id: string): boolean;
  /** Connected for 5 s, which is what etcd's strict checks count. */
  isSteady(id: string): boolean;
  isInSync(id: string): boolean;
}

/**
 * etcd's rules for changing the membership, as the oldest supported version has them: its add is the strictest.
 * Each call gives etcd's words of refusal, or nothing. A contract test holds these to real etcd.
 */
export class Membership {
  entries: Entry[] = [];
  private made = 0;

  constructor(private readonly peers: Peers) {}

  become({ entries, made }: Membership): void {
    Object.assign(this, { entries, made });
  }

  get voters(): Entry[] {
    return this.entries.filter(({ isLearner }) => !isLearner);
  }

  entry(id: string | undefined): Entry | undefined {
    return this.entries.find((each) => each.id === id);
  }

  /** Lists a member without any check, as a founding does. */
  enrol(peerURL: string, isLearner: boolean, name = ""): string {
    const id = (0xa0 + this.made++).toString(16);
    this.entries = [...this.entries, { id, name, peerURLs: [peerURL], isLearner }];
    return id;
  }

  change(id: string, change: Partial<Entry>): undefined {
    this.entries = this.entries.map((each) => (each.id === id ? { ...each, ...change } : each));
  }

  add(peerURL: string, isLearner: boolean): string | undefined {
    const { voters } = this;
    if (!isLearner && voters.length > 1 && started(voters) < quorumOf(voters.length + 1)) return TOO_FEW_STARTED;
    if (!voters.every(({ id }) => this.peers.isSteady(id))) return UNHEALTHY;
    if (this.entries.some(({ peerURLs }) => peerURLs.includes(peerURL))) return URL_EXISTS;
    if (isLearner && voters.length < this.entries.length) return "etcdserver: too many learner members in cluster";
    return void this.enrol(peerURL, isLearner);
  }

  promote(id: string): string | undefined {
    const [entry, { voters }] = [this.entry(id), this];
    if (started(voters) + 1 < quorumOf(voters.length + 1)) return TOO_FEW_STARTED;
    if (!entry) return NOT_FOUND;
    if (!this.peers.isInSync(id)) return "etcdserver: can only promote a learner member which is in sync with leader";
    return entry.isLearner ? this.change(id, { isLearner: false }) : "etcdserver: can only promote a learner member";
  }

  update(id: string, peerURL: string): string | undefined {
    if (!this.entry(id)) return NOT_FOUND;
    const isTaken = this.entries.some((each) => each.id !== id && each.peerURLs.includes(peerURL));
    return isTaken ? URL_EXISTS : this.change(id, { peerURLs: [peerURL] });
  }

  remove(id: string): string | undefined {
    const entry = this.entry(id);
    const others = this.voters.filter((each) => each.id !== id);
    if (!entry?.isLearner && started(others) < quorumOf(others.length)) return TOO_FEW_STARTED;
    if (!entry) return NOT_FOUND;
    const steady = this.voters.filter((each) => this.peers.isSteady(each.id)).length;
    if (!entry.isLearner && this.peers.isUp(id) && steady - 1 < quorumOf(others.length)) return UNHEALTHY;
    this.entries = this.entries.filter((each) => each !== entry);
    return undefined;
  }
}

const started = (entries: Entry[]): number => entries.filter(({ name }) => name !== "").length;
