/** The claims from before a recovery. They are kept, never get a Pod again, and are no members. */
import type { Ledger } from "../api/ledger.js";
import { ordinalOf } from "../api/names.js";
import { NEW_CLOCKS } from "./clocks.js";
import type { Facts } from "./facts.js";
import type { Member } from "./member.js";

/** The claims are marked from the highest down, so one mark is enough to tell the whole recovery. */
export function recoveryOf({
  cluster,
  ledger,
  claims,
}: Pick<Facts, "cluster" | "ledger" | "claims">): Ledger["recovery"] {
  const marked = claims.flatMap(({ name, retired }) =>
    retired ? [{ from: retired, below: (ordinalOf(cluster.name, name) ?? 0) + 1 }] : [],
  );
  return [...(ledger?.recovery ? [ledger.recovery] : []), ...marked].sort((a, b) => b.below - a.below)[0];
}

/** The facts without the retired claims and their Pods, and those as members that are out. */
export function setAside(facts: Facts): [present: Facts, retired: Member[]] {
  const recovery = recoveryOf(facts);
  if (!recovery) return [facts, []];
  const ordinal = (name: string): number => ordinalOf(facts.cluster.name, name) ?? Infinity;
  const isPresent = ({ name }: { name: string }): boolean => ordinal(name) >= recovery.below;
  const names = [...facts.claims, ...facts.pods].filter((part) => !isPresent(part)).map(({ name }) => name);
  const retired = [...new Set(names)].map((name): Member => ({
    name,
    ordinal: ordinal(name),
    claim: facts.claims.find((claim) => claim.name === name),
    pod: facts.pods.find((pod) => pod.name === name),
    ...{ state: "Leaving", isVoter: false, isLeader: false, isHealthy: false, hasStarted: true, clocks: NEW_CLOCKS },
  }));
  const present = {
    ...facts,
    claims: facts.claims.filter(isPresent),
    pods: facts.pods.filter(isPresent),
    probes: Object.fromEntries(Object.entries(facts.probes).filter(([name]) => isPresent({ name }))),
  };
  return [present, retired.sort((a, b) => ordinal(b.name) - ordinal(a.name))];
}
