import type { Feature } from "../../plan/feature.js";
import { applyUsers } from "./act.js";
import { userListOf } from "./observe.js";
import { forgetApplied, noteAuth, userSteps } from "./plan.js";
import { authStatus } from "./status.js";

export const auth = {
  observe: async (context) => ({ users: (await userListOf(context))?.users }),
  rules: [noteAuth, forgetApplied],
  steps: userSteps,
  act: { ApplyUsers: applyUsers },
  status: authStatus,
} satisfies Feature;
