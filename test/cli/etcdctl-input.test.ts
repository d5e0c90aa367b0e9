import { expect, test } from "@jest/globals";
import { readsInput } from "../../src/cli/etcdctl-input.js";

test.each([
  "put key",
  "put --lease 1f key",
  "-w json --command-timeout 9s put key --prev-kv",
  "put -- -key",
  "put key --ignore-value=false",
  "txn",
  "watch -i",
  "user add alice --interactive=false",
  "user passwd alice",
  "--user alice get key",
  "make-mirror --dest-user=alice elsewhere:2379",
])("etcdctl %s gets the input", (args) => expect(readsInput(args.split(" "))).toBe(true));

test.each([
  "put key value",
  "put key -- -5",
  "put --prev-kv key value",
  "put key --ignore-value --lease=1f",
  "put --help",
  "get put",
  "del txn",
  "watch --prefix key",
  "user add alice:secret",
  "user add alice --no-password",
  "user add alice --new-user-password secret",
  "user delete alice",
  "--user alice:secret get key",
  "--user=alice --password secret get key",
])("etcdctl %s leaves the input alone", (args) => expect(readsInput(args.split(" "))).toBe(false));

test("an empty value is a value", () => expect(readsInput(["put", "key", ""])).toBe(false));
