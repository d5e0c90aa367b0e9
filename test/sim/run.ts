/** One operator and one world, taking turns on the virtual clock. */
import type { Status } from "../../src/api/status.js";
import type { Coverage } from "./coverage.js";
import { isWhole } from "./invariants.js";
import { runKubernetes } from "./kubelet.js";
import { Operator } from "./operator.js";
import { runRaft } from "./raft.js";
import type { World } from "./world.js";

export const CONVERGE_MS = 900_000;
/** How long a person waits before doing what status advises. */
export const PATIENCE_MS = 60_000;
/** A refused or rolled-back spec leaves a cluster that is whole and at rest, but not Ready. */
const AT_REST = ["ClusterReady", "RolloutRolledBack", "PreCheckFailed"];

export class Run {
  readonly operator: Operator;
  status?: Status;
  /** How many passes in a row took no step and wrote no status. */
  idlePasses = 0;

  constructor(
    readonly world: World,
    coverage: Coverage,
  ) {
    this.operator = new Operator(world, coverage);
    coverage.loseSight();
  }

  /** Goes on for that long, or until the test holds, and says whether it does. */
  async proceed(ms: number, isThere = (): boolean => false): Promise<boolean> {
    const { world } = this;
    for (const end = world.now + ms; world.now < end && !isThere();) {
      const { step, status = this.status } = await this.operator.pass();
      const isIdle =
        !step && AT_REST.includes(status?.reason ?? "") && JSON.stringify(status) === JSON.stringify(this.status);
      [this.idlePasses, this.status] = [isIdle ? this.idlePasses + 1 : 0, status];
      const elapsed = Math.min(step ? 100 : isIdle ? 3000 : 1000, end - world.now);
      world.now += elapsed;
      runKubernetes(world);
      runRaft(world, elapsed);
    }
    return isThere();
  }

  isAtRest = (): boolean => this.idlePasses >= 2 && isWhole(this.world);

  /** Lets the world react to an event. */
  happen(line: string | undefined): void {
    if (line) this.world.tell(`* ${line}`);
    runKubernetes(this.world);
    runRaft(this.world, 0);
  }

  endFaults(): void {
    const { world, operator } = this;
    for (const fault of [world.deadNodes, world.cutOff, world.hidden]) fault.clear();
    [operator.mishaps, operator.staleUntil, this.idlePasses] = [[], 0, 0];
    world.hasQuota = world.isFull = world.lacksTurn = false;
  }

  /** It throws the broken invariant, with the story that led there. */
  async telling(play: () => Promise<void>): Promise<void> {
    await play().catch((cause: unknown) => {
      const story = this.world.story.filter((line, i, all) => line.slice(9) !== all[i - 1]?.slice(9));
      const told = story.length > 120 ? [...story.slice(0, 90), "...", ...story.slice(-20)] : story;
      throw new Error(`${told.join("\n")}\nInvariant ${cause instanceof Error ? cause.message : ""}`, { cause });
    });
  }
}
