import { z } from "zod";

export interface Schema {
  [keyword: string]: unknown;
  type?: string;
  title?: string;
  description?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  enum?: string[];
}

const PRESERVE = "x-kubernetes-preserve-unknown-fields";

/** Kubernetes takes only structural schemas: every node has a type or says that it has none. */
function structural(schema: Schema): Schema {
  const { properties, additionalProperties, items, ...rest } = schema;
  delete rest.propertyNames;
  // The API server drops a null where none is allowed, so a rule need only ask whether the field is there.
  if (rest["x-kubernetes-validations"]) delete rest.nullable;
  if (rest.maximum === Number.MAX_SAFE_INTEGER) [rest.minimum, rest.maximum] = [undefined, undefined];
  if (rest[PRESERVE] || !rest.type) return { ...rest, [PRESERVE]: true };
  return {
    ...rest,
    items: items && structural(items),
    additionalProperties: typeof additionalProperties === "object" ? structural(additionalProperties) : undefined,
    properties:
      properties && Object.fromEntries(Object.entries(properties).map(([name, each]) => [name, structural(each)])),
  };
}

export function schemaOf(type: z.ZodType): Schema {
  return structural(z.toJSONSchema(type, { target: "openapi-3.0", io: "input" }) as Schema);
}
