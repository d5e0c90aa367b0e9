/** etcd's keys are bytes. These functions show them so that no two look the same. */
import { isUtf8 } from "node:buffer";

const hex = (bytes: Buffer): string => bytes.toString("hex").replaceAll(/../g, "\\x$&");

/** With the escapes of a Go string, which `etcdctl txn` reads. */
export function escapeKey(key: Buffer): string {
  const isText = isUtf8(key);
  const encoding = isText ? "utf8" : "latin1";
  return key
    .toString(encoding)
    .replaceAll(/["\\]/g, "\\$&")
    .replaceAll(isText ? /(?! )[\p{C}\p{Z}]/gu : /[^ -~]/g, (character) => hex(Buffer.from(character, encoding)));
}

/** As it is where that shows every byte, and else in quotes. */
export function showKey(key: Buffer): string {
  const isPlain = isUtf8(key) && !/^[" ]| $|(?! )[\p{C}\p{Z}]/u.test(String(key));
  return isPlain ? String(key) : `"${escapeKey(key)}"`;
}
