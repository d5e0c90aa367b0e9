import type { Feature } from "../../plan/feature.js";
import { CERTIFICATE_ACTORS } from "./act.js";
import { replaceCopiedSecrets } from "./copied.js";
import { noteTLS, planSchemes } from "./enabling.js";
import { observeCertificates } from "./observe.js";
import { planTrust, secretSteps } from "./plan.js";
import { certificateStatus } from "./status.js";

export const certificates = {
  observe: observeCertificates,
  hold: replaceCopiedSecrets,
  steps: secretSteps,
  rules: [noteTLS],
  intents: (observed) => [...planTrust(observed), planSchemes(observed)],
  act: CERTIFICATE_ACTORS,
  status: certificateStatus,
} satisfies Feature;
