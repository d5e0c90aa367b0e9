/** Which schemes a member speaks. The members differ in that while TLS is being turned on. */
import { clientName } from "../../api/names.js";
import { takesBothSchemes } from "../../api/version.js";
import type { Schemes } from "../../cluster/facts.js";
import { allows } from "../../cluster/mode.js";
import type { Observation } from "../../cluster/observation.js";
import { clientURL, hasTLS, isEnablingTLS, peerSchemeOf, runsWithTLS, schemeOf } from "./address.js";
import type { Member } from "./member.js";

/** A spec that has not passed its checks, or says nothing while TLS is being turned on, cuts no client off. */
function takesPlaintext(observed: Observation): boolean {
  const { spec, isAccepted, members } = observed;
  const isOpen = !isAccepted || (!spec.tls.plaintextClients && isEnablingTLS(observed));
  return (
    spec.tls.plaintextClients === "Allowed" ||
    (isOpen && members.some(({ pod }) => pod?.schemes?.client.includes("http")))
  );
}

/** What the member's next Pod takes. A cluster that had no TLS runs on without it until the Secrets have certificates. */
export function schemesFor(observed: Observation, member: Member, version: string): Schemes {
  const peer = peerSchemeOf(observed, member);
  const mayLackTLS = peer === "http" && (!hasTLS(observed.cluster) || allows(observed, "enablingTLS"));
  if (mayLackTLS && !observed.certificates?.inSecrets?.[member.name]?.length) return { client: ["http"], peer };
  if (!takesPlaintext(observed)) return { client: ["https"], peer };
  // A member that is too old for both keeps the one that its clients use, until a rollout has upgraded it.
  return { client: takesBothSchemes(version) ? ["http", "https"] : [mayLackTLS ? "http" : "https"], peer };
}

/** The URL that clients are told. It gets `https` only once every member takes that. */
export function endpointOf(observed: Observation): string {
  const { cluster, members } = observed;
  const isEarly = isEnablingTLS(observed) && members.some(({ pod }) => !runsWithTLS(cluster, pod));
  return clientURL(cluster, clientName(cluster.name), isEarly ? "http" : schemeOf(cluster));
}
