/** How many members and votes the cluster may have beside another owner's members. */
import { allows } from "../../cluster/mode.js";
import type { Observation } from "../../cluster/observation.js";
import type { Member } from "./member.js";
import { isSource } from "./owner.js";

export const sourceVoters = ({ members }: Pick<Observation, "members">): Member[] =>
  members.filter((member) => isSource(member) && member.isVoter);

/** How many of our members may vote. Where the mode demands it, the source's voters stay the majority. */
export const voteLimit = (observed: Pick<Observation, "mode" | "members">): number =>
  allows(observed, "ownMajority") ? Infinity : Math.max(0, sourceVoters(observed).length - 1);
