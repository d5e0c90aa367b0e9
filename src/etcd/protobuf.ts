/** Describes the fields of etcd's protobuf messages that quorate reads or writes without gRPC. */
import type protobuf from "protobufjs/light.js";

type Field = [id: number, type: string, rule?: "repeated"];

export const message = (fields: Record<string, Field>): protobuf.IType => ({
  fields: Object.fromEntries(Object.entries(fields).map(([name, [id, type, rule]]) => [name, { id, type, rule }])),
});
