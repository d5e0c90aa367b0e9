/** etcd's keys are bytes. These functions show them so that no two look the same. */
import { isUtf8 } from "node:buffer";

const hex = (bytes: Buffer): string => bytes.toString("hex").replaceAll(/../g, "\\x$&");

/** Escapes a key like a Go string, which is the form that `etcdctl txn` reads. */
export function escapeKey(key: Buffer): string {
  const isText = isUtf8(key);
  const encoding = isText ? "utf8" : "latin1";
  return key
    .toString(encoding)
    .replaceAll(/["\\]/g, "\\$&")
    .replaceAll(isText ? /(?! )[\p{C}\p{Z}]/gu : /[^ -~]/g, (character) => hex(Buffer.from(character, encoding)));
}

/** Returns the key unchanged if every byte of it is visible, and otherwise escaped and in quotes. */
export function showKey(key: Buffer): string {
  const isPlain = isUtf8(key) && !/^[" ]| $|(?! )[\p{C}\p{Z}]/u.test(String(key));
  return isPlain ? String(key) : `"${escapeKey(key)}"`;
}

/** Decodes a key that is plain ASCII and needs no quotes, as most are. This is far quicker than `showKey`. */
export function plainKey(base64: string): string | undefined {
  const key = Buffer.from(base64, "base64").toString("latin1");
  return /^[!#-~]+$/.test(key) ? key : undefined;
}
