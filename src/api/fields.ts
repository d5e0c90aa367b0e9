/** Building blocks of the schemas. */
import { z } from "zod";

export const rule = (expression: string, message: string): { "x-kubernetes-validations": object[] } => ({
  "x-kubernetes-validations": [{ rule: expression, message }],
});

/**
 * YAML makes numbers of `0.5` and `3.6`, and a CRD has no type for "number or string". So such a field takes
 * anything, and `checks.ts` and the admission policy say what is wrong with it.
 */
export const scalar = (title: string): z.ZodUnknown => z.unknown().meta({ title });
export const passedOn = z.looseObject({}).meta({ "x-kubernetes-preserve-unknown-fields": true });
export const strings = z.record(z.string(), z.string());
export const seconds = (least: number, usual: number): z.ZodDefault<z.ZodNumber> =>
  z.int().min(least).max(2_592_000).default(usual);

/** No two items of such a list have the same value in that field. */
export const keyedBy = (field: string): Record<string, unknown> => ({
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": [field],
});

/** The name of another object in the same namespace. */
export const objectName = z
  .string()
  .max(253)
  .meta(rule("self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')", "must be the name of an object in this namespace"));
