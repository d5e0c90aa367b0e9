import { HOSTNAME_LABEL, ZONE_LABEL } from "../../api/names.js";
import { fails, holds, type Verdict } from "../../cluster/conditions.js";
import type { Member } from "../../member/facts/member.js";
import type { Observation } from "../../cluster/observation.js";
import { domainOf } from "../../member/facts/placement.js";
import { quorumOf } from "../../cluster/quorum.js";

/** A node or a zone with more of these voters than the quorum can spare. */
function crowded(voters: Member[], spare: number, placeOf: (voter: Member) => string | undefined): string | undefined {
  const places = voters.map(placeOf);
  const place = places.find((one) => one && places.filter((other) => other === one).length > spare);
  const names = voters.filter((voter) => placeOf(voter) === place).map(({ name }) => name);
  return place && `${place}, which has ${names.join(", ")}, would lose the quorum.`;
}

function adviceOn({ spec: { placement } }: Observation, topologyKey: string): string {
  const isSet = placement.spread === "Required" && placement.topologyKey === topologyKey;
  return isSet ? "" : ` To keep voters apart, set spec.placement to {topologyKey: ${topologyKey}, spread: Required}.`;
}

/** Only healthy voters count: one that is down has used up a failure already. */
export function faultToleranceOf(observed: Observation): Verdict {
  const { members, hasQuorum, zoneCount } = observed;
  const voters = members.filter(({ isVoter }) => isVoter);
  const healthy = voters.filter(({ isHealthy }) => isHealthy);
  const spare = healthy.length - quorumOf(voters.length);
  if (!hasQuorum) return fails("TooFewVoters", "No quorum is in sight.");
  if (spare < 1)
    return fails(
      "TooFewVoters",
      `${healthy.length} of ${voters.length} voters are healthy, and the quorum can spare none.`,
    );
  const node = crowded(healthy, spare, ({ pod }) => pod?.node?.name);
  if (node) return fails("SharedNode", `Losing the node ${node}${adviceOn(observed, HOSTNAME_LABEL)}`);
  const hasZones = (zoneCount ?? 0) > 1;
  const zone = hasZones && crowded(healthy, spare, ({ pod }) => domainOf(pod?.node, ZONE_LABEL));
  if (zone) return fails("SharedZone", `Losing the zone ${zone}${adviceOn(observed, ZONE_LABEL)}`);
  const unknown = zoneCount === undefined ? " The operator may not read nodes, so it knows no zones." : "";
  return holds("VotersSpread", `The quorum outlasts the loss of any one node${hasZones ? " or zone" : ""}.${unknown}`);
}
