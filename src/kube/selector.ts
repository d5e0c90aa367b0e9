/** Parses label selectors in kubectl's syntax. The client library has no parser for them. */
import { PATTERNS } from "../api/checks.js";

export type Selector = (labels: Record<string, string>) => boolean;

const KEY = new RegExp(PATTERNS.key);
const VALUE = new RegExp(PATTERNS.labelValue);
/** A comma inside parentheses belongs to a set of values. */
const BETWEEN_REQUIREMENTS = /,(?![^()]*\))/;
const EXISTENCE = /^(?<operator>!?)\s*(?<key>[^\s=!]+)$/;
const EQUALITY = /^(?<key>[^\s=!]+)\s*(?<operator>==?|!=)(?<values>[^,]*)$/;
const SET = /^(?<key>\S+)\s+(?<operator>in|notin)\s*\((?<values>.*)\)$/;

function parseRequirement(text: string): Selector {
  const {
    key = "",
    operator = "",
    values,
  } = (SET.exec(text) ?? EQUALITY.exec(text) ?? EXISTENCE.exec(text))?.groups ?? {};
  const allowed = values?.split(",").map((value) => value.trim());
  if (!KEY.test(key) || allowed?.some((value) => !VALUE.test(value)))
    throw new Error(
      `cannot have ${JSON.stringify(text)}: write shard=a, shard!=a, shard in (a,b), shard notin (a,b), shard or !shard`,
    );
  const isNegated = operator.startsWith("!") || operator === "notin";
  return (labels) => isNegated !== (Object.hasOwn(labels, key) && (allowed?.includes(labels[key] ?? "") ?? true));
}

/** An empty selector matches everything. */
export function parseSelector(text: string): Selector {
  const requirements = text.trim() ? text.split(BETWEEN_REQUIREMENTS).map((each) => parseRequirement(each.trim())) : [];
  return (labels) => requirements.every((matches) => matches(labels));
}
