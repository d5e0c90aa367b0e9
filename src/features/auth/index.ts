import type { Feature } from "../../plan/feature.js";
import { propose } from "../../plan/proposal.js";
import { applyUsers } from "./act.js";
import { readUserList } from "./observe.js";
import { forgetApplied, noteAuth, userSteps } from "./plan.js";
import { authStatus } from "./status.js";

export const auth = {
  name: "the users",
  condition: "UsersReady",
  observe: async (context) => ({ users: (await readUserList(context))?.users }),
  rules: [noteAuth, forgetApplied],
  proposals: (observed) => propose("Upkeep", userSteps(observed)),
  act: { ApplyUsers: applyUsers },
  status: authStatus,
} satisfies Feature;
