/** Compresses and encrypts a file on its way to the store, and undoes both on its way back. Nothing is held whole. */
import { pipeline, type Transform } from "node:stream";
import { ReadableStream } from "node:stream/web";
import { createGunzip, createGzip } from "node:zlib";
import { Decrypter, Encrypter, type Identity } from "age-encryption";
import { identitiesIn } from "../api/backup.js";
import { causeOf, LastingError } from "./errors.js";
import { peek, steady } from "./flow.js";
import type { Chunks } from "./stores/store.js";

/** What opens a file: the text of an identity file, or the key of that one file. */
export interface Keys {
  identity?: string | Identity;
  /** Where the identity should have come from. */
  secretName?: string;
}

export const isEncrypted = (head: Buffer): boolean => head.toString("latin1", 0, 19) === "age-encryption.org/";
export const isCompressed = (head: Buffer): boolean => head[0] === 0x1f && head[1] === 0x8b;

const CHANGED = "it was cut short or changed";

/** The reader of the last stream sees the error of either. */
const through = (source: Chunks | Iterable<Buffer>, stream: Transform): Chunks =>
  pipeline(source, stream, () => undefined);

async function* buffersOf(source: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  for await (const chunk of source) yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
}

const toWeb = (source: Chunks | Iterable<Buffer>): globalThis.ReadableStream<Uint8Array> =>
  ReadableStream.from(source) as globalThis.ReadableStream<Uint8Array>;

function encrypterFor(recipients: string[]): Encrypter {
  const encrypter = new Encrypter();
  for (const [i, recipient] of recipients.entries()) {
    try {
      encrypter.addRecipient(recipient.trim());
    } catch (cause) {
      throw new LastingError(
        `recipient ${i + 1} of spec.backup.encryption is no public key of age, or has a typing error`,
        { cause },
      );
    }
  }
  return encrypter;
}

/**
 * The content of the file of that name. `identity` holds the key of this one file, so that its writer can read it back.
 * That key is stored nowhere but in the file's header, under the recipients' keys.
 */
export async function pack(
  source: Chunks | Iterable<Buffer>,
  name: string,
  recipients: string[] = [],
): Promise<{ content: Chunks; identity?: Identity }> {
  const compressed = /\.gz(\.age)?$/.test(name) ? through(source, createGzip()) : source;
  if (!name.endsWith(".age")) return { content: buffersOf(toWeb(compressed)) };
  if (recipients.length === 0) throw new LastingError("it is to be encrypted, and has no recipient");
  const encrypter = encrypterFor(recipients);
  let fileKey: Uint8Array | null = null;
  encrypter.addRecipient({
    wrapFileKey(key) {
      fileKey = key;
      return [];
    },
  });
  return { content: buffersOf(await encrypter.encrypt(toWeb(compressed))), identity: { unwrapFileKey: () => fileKey } };
}

/** No error quotes the identity. */
function decrypterFor({ identity, secretName }: Keys): Decrypter {
  const where = secretName ? `the key identity of the Secret ${secretName}` : "the identity that was given";
  if (!identity)
    throw new LastingError(
      `it is encrypted, and ${secretName ? `there is no Secret ${secretName} with the key identity` : "no identitySecretName is given"}`,
    );
  const identities = typeof identity === "string" ? identitiesIn(identity) : [identity];
  if (identities.length === 0)
    throw new LastingError(`it is encrypted, and ${where} has no line that starts with AGE-SECRET-KEY-`);
  const decrypter = new Decrypter();
  try {
    for (const each of identities) decrypter.addIdentity(each);
  } catch {
    throw new LastingError(`it is encrypted, and ${where} has a typing error or is cut short`);
  }
  return decrypter;
}

/** An error of the source stays as it is. Any other is the file's fault, and is put into words. */
async function* decoding(
  source: Chunks,
  decode: (source: Chunks) => Promise<AsyncIterable<Uint8Array>> | Chunks,
  explain: (message: string) => string,
): AsyncGenerator<Buffer> {
  let failure: unknown;
  async function* watched(): AsyncGenerator<Buffer> {
    try {
      yield* source;
    } catch (error) {
      throw (failure = error);
    }
  }
  try {
    yield* buffersOf(await decode(watched()));
  } catch (error) {
    throw failure instanceof Error ? failure : new LastingError(explain(causeOf(error)));
  }
}

function decrypt(source: Chunks, keys: Keys): Chunks {
  const decrypter = decrypterFor(keys);
  const wrongKey = `it is encrypted to other keys than ${keys.secretName ? `those in the Secret ${keys.secretName}` : "the one that was given"}`;
  return decoding(
    source,
    (content) => decrypter.decrypt(toWeb(content)),
    (message) => (message.includes("no identity matched") ? wrongKey : `it cannot be decrypted, so ${CHANGED}`),
  );
}

/** Files go by their first bytes, since other tools name them as they like. */
export async function unpack(file: Chunks, keys: Keys): Promise<Chunks> {
  const [head, whole] = await peek(file);
  const [plainHead, plain] = isEncrypted(head) ? await peek(decrypt(whole, keys)) : [head, whole];
  if (!isCompressed(plainHead)) return plain;
  const explain = (message: string): string => `it cannot be uncompressed (${message}), so ${CHANGED}`;
  return steady(
    decoding(plain, (content) => through(content, createGunzip()), explain),
    "the store",
  );
}
