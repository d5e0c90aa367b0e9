/**
 * Files in the format of age (https://age-encryption.org/v1). The library writes and opens the header, which has all
 * the public-key cryptography. The payload goes through node:crypto, because the library's ChaCha20-Poly1305 is
 * JavaScript, many times slower, and cannot be replaced.
 */
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { ReadableStream } from "node:stream/web";
import type { Decrypter, Encrypter } from "age-encryption";
import { splitIntoBlocks } from "./blocks.js";
import { peek, prepend } from "./flow.js";
import type { Chunks } from "./stores/store.js";

const CIPHER = "chacha20-poly1305";
const CHUNK_BYTES = 64 * 1024;
const NONCE_BYTES = 16;
const TAG_BYTES = 16;
const OPTIONS = { authTagLength: TAG_BYTES };
/** A header ends with this text, 43 characters of its MAC, and a newline. */
const MAC_LINE = { start: "\n--- ", bytes: 49 };
/** The largest kind of recipient takes 1.6 KiB. */
const MAX_HEADER_BYTES = 2 ** 20;

const payloadKey = (fileKey: Uint8Array, nonce: Buffer): Buffer =>
  Buffer.from(hkdfSync("sha256", fileKey, nonce, "payload", 32));

/** A counter of 11 bytes and a flag, so that chunks cannot be reordered, and the file cannot be cut between two. */
function chunkNonce(index: number, isLast: boolean): Buffer {
  const nonce = Buffer.alloc(12);
  nonce.writeUIntBE(index, 5, 6);
  nonce.writeUInt8(Number(isLast), 11);
  return nonce;
}

/** The library has no call that returns a header, so it encrypts an empty file, whose nonce and tag are dropped. */
async function createHeader(encrypter: Encrypter): Promise<{ header: Buffer; fileKey: Uint8Array }> {
  let fileKey: Uint8Array | undefined;
  encrypter.addRecipient({
    wrapFileKey(key) {
      fileKey = key;
      return [];
    },
  });
  const file = await buffer(await encrypter.encrypt(ReadableStream.from([]) as globalThis.ReadableStream<Uint8Array>));
  if (!fileKey) throw new Error("the age library gave no file key");
  return { header: file.subarray(0, -NONCE_BYTES - TAG_BYTES), fileKey };
}

/** `fileKey` opens this one file. */
export async function encrypt(
  source: Chunks | Iterable<Buffer>,
  encrypter: Encrypter,
): Promise<{ content: Chunks; fileKey: Uint8Array }> {
  const { header, fileKey } = await createHeader(encrypter);
  const nonce = randomBytes(NONCE_BYTES);
  const key = payloadKey(fileKey, nonce);
  async function* content(): AsyncGenerator<Buffer> {
    yield Buffer.concat([header, nonce]);
    let index = 0;
    for await (const { block, isLast } of splitIntoBlocks(source, CHUNK_BYTES)) {
      const cipher = createCipheriv(CIPHER, key, chunkNonce(index++, isLast), OPTIONS);
      yield cipher.update(block);
      yield Buffer.concat([cipher.final(), cipher.getAuthTag()]);
    }
  }
  return { content: content(), fileKey };
}

/** The offset of the first chunk, or Infinity if `head` is too short to tell. */
function payloadStart(head: Buffer): number {
  const macLine = head.indexOf(MAC_LINE.start);
  return macLine < 0 ? Infinity : macLine + MAC_LINE.bytes + NONCE_BYTES;
}

function openChunk(chunk: Buffer, key: Buffer, index: number, isLast: boolean): Buffer {
  if (chunk.length === TAG_BYTES && index > 0) throw new Error("only the first chunk may be empty");
  const decipher = createDecipheriv(CIPHER, key, chunkNonce(index, isLast), OPTIONS);
  decipher.setAuthTag(chunk.subarray(-TAG_BYTES));
  const plain = decipher.update(chunk.subarray(0, -TAG_BYTES));
  decipher.final();
  return plain;
}

/** Yields only chunks that are authentic, and throws unless the file is complete and nothing follows it. */
export async function* decrypt(source: Chunks, decrypter: Decrypter): AsyncGenerator<Buffer> {
  const [head, whole] = await peek(source, (read) => read.length >= Math.min(payloadStart(read), MAX_HEADER_BYTES));
  try {
    // The first chunk of `whole` is the head.
    await whole.next();
    const start = payloadStart(head);
    if (head.length < start) throw new Error("the header does not end");
    const fileKey = await decrypter.decryptHeader(head.subarray(0, start - NONCE_BYTES));
    const key = payloadKey(fileKey, head.subarray(start - NONCE_BYTES, start));
    const chunks = splitIntoBlocks(prepend(head.subarray(start), whole), CHUNK_BYTES + TAG_BYTES);
    let index = 0;
    for await (const { block, isLast } of chunks) yield openChunk(block, key, index++, isLast);
  } finally {
    await whole.return(undefined);
  }
}
