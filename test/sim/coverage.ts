import { MEMBER_STATES } from "../../src/api/status.js";
import { TRANSITIONS } from "../../src/model/state.js";
import type { Step } from "../../src/model/step.js";

/** As a record, so that the compiler misses no kind. */
const STEP_KINDS: Record<Step["kind"], true> = {
  ...{ SetFinalizer: true, WriteLedger: true, StoreRevision: true, Mend: true, CreateClaim: true, RecordMember: true },
  ...{ GrowClaim: true, DeleteClaim: true, StartPod: true, SetTicket: true, LabelPod: true, DeletePod: true },
  ...{ Restart: true, AddLearner: true, Promote: true, UpdatePeerURL: true, RemoveMember: true, MoveLeader: true },
  ...{ CompareHashes: true, EnableDowngrade: true, CancelDowngrade: true },
  ...{ Compact: true, Defragment: true, ClearAlarm: true, ApplyUsers: true, StartSeedJob: true, DeleteSeedJob: true },
};

export const GOALS = [
  ...MEMBER_STATES,
  ...TRANSITIONS.map(([from, to]) => `${from} to ${to}`),
  ...Object.keys(STEP_KINDS),
];

/** Which states, transitions and kinds of step the schedules have reached. */
export class Coverage {
  private readonly reached = new Set<string>();
  private states = new Map<string, string>();

  get missing(): string[] {
    return GOALS.filter((goal) => !this.reached.has(goal));
  }

  beginSchedule(): void {
    this.states = new Map();
  }

  see(members: { name: string; state: string }[], step?: Step): void {
    const states = new Map(members.map(({ name, state }) => [name, state]));
    for (const [name, state] of states) this.reached.add(state).add(`${this.states.get(name) ?? "start"} to ${state}`);
    for (const [name, state] of this.states) if (!states.has(name)) this.reached.add(`${state} to end`);
    if (step) this.reached.add(step.kind);
    this.states = states;
  }
}
