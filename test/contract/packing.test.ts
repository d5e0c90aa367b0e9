/** quorate writes the payload of age and the frame of gzip itself, so its files are compared with the stock tools'. */
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { afterAll, expect, test } from "@jest/globals";
import { Decrypter, Encrypter, generateIdentity, identityToRecipient } from "age-encryption";
import fc from "fast-check";
import { pack, unpack } from "../../src/agent/packing.js";
import { installAge } from "../../tools/lab/install/stores.js";
import { cutAt, noise, text } from "../agent/samples.js";

const [CHUNK, SEALED, BLOCK] = [65_536, 65_552, 2 ** 19];
const age = join(await installAge(), "age");
const identity = await generateIdentity();
const recipient = await identityToRecipient(identity);
const folder = mkdtempSync(join(tmpdir(), "quorate-packing-"));
writeFileSync(join(folder, "identity"), identity);
afterAll(() => rmSync(folder, { recursive: true }));

const pipe = async (input: Buffer, program: string, ...args: string[]) =>
  execFileSync(program, args, { input, cwd: folder, maxBuffer: Infinity, stdio: "pipe" });
const packed = async (content: Buffer, cuts: number[], name: string) =>
  buffer(Readable.from((await pack(cutAt(content, cuts), name, [recipient])).content));
const unpacked = async (file: Buffer, cuts: number[]) =>
  buffer(await unpack(Readable.from(cutAt(file, cuts)), { identity }));

const [encrypter, decrypter] = [new Encrypter(), new Decrypter()];
encrypter.addRecipient(recipient);
decrypter.addIdentity(identity);

type Step = (input: Buffer, cuts: number[]) => Promise<Buffer>;
const ENCRYPT: Step[] = [
  (content, cuts) => packed(content, cuts, "a.age"),
  (content) => pipe(content, age, "--recipient", recipient),
  async (content) => Buffer.from(await encrypter.encrypt(content)),
];
const DECRYPT: Step[] = [
  unpacked,
  (file) => pipe(file, age, "--decrypt", "--identity", "identity"),
  async (file) => Buffer.from(await decrypter.decrypt(file)),
];

/** Sizes at, next to and between the first multiples of `unit`. */
const sizesAround = (unit: number, most: number) =>
  fc
    .tuple(fc.nat(most), fc.oneof(fc.integer({ min: -1, max: 1 }), fc.nat(unit)))
    .map(([count, more]) => Math.max(count * unit + more, 0));
const cuts = fc.array(fc.oneof(fc.nat(300), sizesAround(CHUNK, 3)));

test("what quorate, age or the library encrypts, each of them decrypts", () =>
  fc.assert(
    fc.asyncProperty(sizesAround(CHUNK, 3), cuts, async (size, at) => {
      const content = noise(size);
      for (const encrypt of ENCRYPT) {
        const file = await encrypt(content, at);
        for (const decrypt of DECRYPT) expect((await decrypt(file, at)).equals(content)).toBe(true);
      }
    }),
    // The last size takes the chunks' counter past its first byte.
    {
      seed: 1,
      numRuns: 25,
      examples: [0, 1, CHUNK, CHUNK + 1, 2 * CHUNK, 257 * CHUNK].map((size) => [size, []]) as any,
    },
  ));

test("all three refuse a file that is cut short, even between two chunks, or that has bytes after its end", () =>
  fc.assert(
    fc.asyncProperty(sizesAround(CHUNK, 2), cuts, fc.nat(2), async (size, at, writer) => {
      const file = await ENCRYPT[writer]!(noise(size), at);
      const chunks = Math.max(Math.ceil(size / CHUNK), 1);
      const start = file.length - size - 16 * chunks;
      const boundaries = Array.from({ length: chunks }, (_, i) => start + i * SEALED);
      const cut = [start - 16, ...boundaries, file.length - 1].map((end) => file.subarray(0, end));
      const longer = [1, 16, SEALED].map((extra) => Buffer.concat([file, Buffer.alloc(extra)]));
      for (const bad of [...cut, ...longer]) {
        await expect(unpacked(bad, at)).rejects.toThrow("it cannot be decrypted, so it was cut short or changed");
        for (const decrypt of DECRYPT.slice(1)) await expect(decrypt(bad, at)).rejects.toThrow();
      }
    }),
    { seed: 1, numRuns: 12, examples: [0, CHUNK, 2 * CHUNK].map((size) => [size, [], 0]) as any },
  ));

const KINDS = [noise, text, (size: number) => Buffer.from(noise(size).toString("base64").slice(0, size))];
const mixtures = fc.array(fc.tuple(fc.nat(KINDS.length - 1), sizesAround(BLOCK, 1)), { maxLength: 4 });

test("gzip uncompresses what quorate compresses, and the reverse", () =>
  fc.assert(
    fc.asyncProperty(mixtures, cuts, async (parts, at) => {
      const content = Buffer.concat(parts.map(([kind, size]) => KINDS[kind]!(size)));
      expect((await pipe(await packed(content, at, "a.gz"), "gzip", "-d")).equals(content)).toBe(true);
      expect((await unpacked(await pipe(content, "gzip", "-1"), at)).equals(content)).toBe(true);
    }),
    { seed: 1, numRuns: 15, examples: [[], [[0, BLOCK]], [[1, 6 * BLOCK]]].map((parts) => [parts, []]) as any },
  ));
