/**
 * Chooses which steps start. It is pure, and knows nothing of what a step does.
 *
 * First the proposals get their turn, the most urgent first. A proposal that has its turn keeps less urgent ones from
 * its locks, unless it is stalled. Then the steps of those proposals start, if nothing that is in flight has their
 * locks. So a step that fails or hangs delays no other work, except what needs the very object that it writes to.
 */
import { stepLocks, type Lock } from "./locks.js";
import type { InFlight, Refusal } from "./memory.js";
import { byPriority, type Proposal, type Started } from "./proposal.js";
import { stepKey, type Step, type StepKey } from "./step.js";

/** What became of the steps that were started earlier. */
export interface Attempts {
  now: number;
  inFlight: InFlight[];
  refusal: (step: Step) => Refusal | undefined;
}

/** A step that is in flight for longer counts as stalled. */
export const SLOW_MS = 1000;
/** etcd refuses a membership change for some seconds after the previous one, which is no reason to start other work. */
const ETCD_PATIENCE_MS = 15_000;
/** The limit is for each kind of object, because a webhook that hangs affects one kind. */
const MAX_WRITES_PER_KIND = 8;

export const isLastingRefusal = (refusal: Refusal | undefined, now: number): boolean =>
  refusal !== undefined && (refusal.by !== "etcd" || now - refusal.since > ETCD_PATIENCE_MS);

const allLocks = ({ step, locks = [] }: Proposal): Lock[] => [...locks, ...(step ? stepLocks(step) : [])];
const objectKind = (step: Step): string | undefined => stepLocks(step)[0]?.split("/")[0];
const stepsIn = (work: { step?: Step }[]): Step[] => work.flatMap(({ step }) => step ?? []);

const withKey = (proposals: Proposal[], key: StepKey): Proposal[] =>
  proposals.filter(({ step }) => step && stepKey(step) === key);

/** Whether one step is the other, or is ordered after it. Steps that are ordered in a circle wait for none of the others. */
function goesAfter(proposals: Proposal[], later: StepKey, earlier: StepKey): boolean {
  const reached = new Set([later]);
  for (const key of reached)
    withKey(proposals, key).forEach(({ after }) => after?.forEach((next) => reached.add(next)));
  return reached.has(earlier);
}

/** The proposals whose steps keep failing, are slow, or wait for a step that is. */
function findStalled(proposals: Proposal[], { now, inFlight, refusal }: Attempts): Set<Proposal> {
  const slow = stepsIn(inFlight.filter(({ startedAt }) => now - startedAt > SLOW_MS));
  const failing = stepsIn(proposals).filter((step) => isLastingRefusal(refusal(step), now));
  const slowLocks = slow.flatMap(stepLocks);
  const stalledKeys = [...slow, ...failing].map(stepKey);
  const isStalled = ({ step, requires = [] }: Proposal): boolean =>
    step !== undefined &&
    (failing.includes(step) ||
      stepLocks(step).some((lock) => slowLocks.includes(lock)) ||
      requires.some((key) => stalledKeys.includes(key)));
  return new Set(proposals.filter(isStalled));
}

function giveTurns(proposals: Proposal[], stalled: Set<Proposal>): Proposal[] {
  const taken = new Set<Lock>();
  return proposals.toSorted(byPriority).filter((proposal) => {
    const locks = allLocks(proposal);
    if (locks.some((lock) => taken.has(lock))) return false;
    if (!stalled.has(proposal)) for (const lock of locks) taken.add(lock);
    return true;
  });
}

export function schedule(proposals: Proposal[], attempts: Attempts): Started[] {
  const { now, inFlight, refusal } = attempts;
  const stalled = findStalled(proposals, attempts);
  const turns = giveTurns(proposals, stalled);
  const unfinished = stepsIn([...proposals, ...inFlight]).map(stepKey);
  const running = stepsIn(inFlight);

  const isInUse = (locks: Lock[]): boolean => running.flatMap(stepLocks).some((lock) => locks.includes(lock));
  // Waiting for a step that a mere wait keeps from its turn could last for ever.
  const isComing = (proposal: Proposal): boolean =>
    !stalled.has(proposal) && (turns.includes(proposal) || isInUse(allLocks(proposal)));
  const isNext = ({ requires = [], after = [] }: Proposal, step: Step): boolean =>
    !requires.some((key) => unfinished.includes(key)) &&
    !after.some((key) => withKey(proposals, key).some(isComing) && !goesAfter(proposals, key, stepKey(step)));
  const isFree = (proposal: Proposal, step: Step): boolean =>
    !isInUse(allLocks(proposal)) &&
    running.filter((other) => objectKind(other) === objectKind(step)).length < MAX_WRITES_PER_KIND;

  const started: Started[] = [];
  for (const proposal of turns) {
    const { step, progress } = proposal;
    if (!step || now < (refusal(step)?.retryAt ?? now) || !isNext(proposal, step) || !isFree(proposal, step)) continue;
    running.push(step);
    started.push({ step, progress });
  }
  return started;
}
