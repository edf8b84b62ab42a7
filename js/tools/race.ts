// The races, which run alike in Node and in a browser. Each contender runs once a round, in turn.

import * as wasm from "hash-wasm";
import SparkMD5 from "spark-md5";

import { held } from "../src/held.js";
import * as abreast from "../src/index.js";

type Digests = string[] | Uint8Array;
type Contenders = Record<string, (() => Promise<Digests>) | undefined>;
export interface Row {
  work: string;
  gigabytesPerSecond: number;
  /** How many times as fast abreast is as each peer. */
  ratios: Record<string, number>;
}

const ROUNDS = 7;
const PART_SIZE = 8 << 20;
const node = "process" in globalThis ? process.getBuiltinModule("node:crypto") : undefined;
const PAIRS = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));
const hex = (bytes: Uint8Array) => bytes.reduce((text, byte) => text + PAIRS[byte], "");
const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

function random(length: number): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(length);
  for (let at = 0; at < length; at += 65_536) crypto.getRandomValues(bytes.subarray(at, at + 65_536));
  return bytes;
}

/** Each peer's hex digest of one message. */
async function peersFor(algorithm: "md5" | "sha256") {
  const hasher = await (algorithm === "md5" ? wasm.createMD5() : wasm.createSHA256());
  type Bytes = Uint8Array<ArrayBuffer>;
  const peers: Record<string, ((message: Bytes) => string | Promise<string>) | false | undefined> = {
    "hash-wasm": (message) => hasher.init().update(message).digest(),
    "spark-md5": algorithm === "md5" && ((message) => SparkMD5.ArrayBuffer.hash(message.buffer)),
    "node:crypto": node && ((message) => node.hash(algorithm, message)),
    WebCrypto:
      algorithm === "sha256" &&
      (async (message) => hex(new Uint8Array(await crypto.subtle.digest("SHA-256", message)))),
  };
  return (run: (digest: (message: Bytes) => string | Promise<string>) => Promise<string[]>): Contenders =>
    Object.fromEntries(
      Object.entries(peers).map(([name, peer]) => [
        name,
        typeof peer === "function" ? () => run(peer) : undefined,
      ]),
    );
}

async function race(
  work: string,
  length: number,
  ours: () => Promise<Digests>,
  peers: Contenders,
): Promise<Row> {
  const all = Object.entries<Contenders[string]>({ ours, ...peers }).flatMap(([name, run]) =>
    run ? [{ name, run, times: [] as number[] }] : [],
  );
  const text = (digests: Digests) => (Array.isArray(digests) ? digests.join("") : hex(digests));
  const expected = text(await ours());
  for (const { name, run } of all)
    if (text(await run()) !== expected) throw new Error(`${name} disagrees on ${work}`);
  // The first round only warms up the compilers.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const { run, times } of round % 2 ? all : all.toReversed()) {
      const start = performance.now();
      let runs = 0;
      for (; performance.now() - start < 40; runs++) await run();
      if (round > 0) times.push((performance.now() - start) / runs);
    }
  }
  const ratios = all
    .slice(1)
    .map(({ name, times }) => [name, median(times.map((time, round) => time / all[0].times[round]))]);
  return {
    work,
    gigabytesPerSecond: length / median(all[0].times) / 1e6,
    ratios: Object.fromEntries(ratios),
  };
}

/** `file` is on the disk, and has a whole number of parts. In Node, all read it by the path of `ours`. */
export async function raceAll(file: Blob, ours: Blob | abreast.DiskFile = file): Promise<Row[]> {
  const rows: Row[] = [];
  const cases = [
    ["md5", 64, 65_536, "64 × 64 KiB"],
    ["sha256", 64, 65_536, "64 × 64 KiB"],
    ["sha256", 50_000, 32, "50,000 × 32 B"],
  ] as const;
  for (const [algorithm, count, length, work] of cases) {
    const messages = Array.from({ length: count }, () => random(length));
    const peers = (await peersFor(algorithm))((digest) =>
      Promise.resolve(messages.map(digest)).then((all) =>
        typeof all[0] === "string" ? (all as string[]) : Promise.all(all),
      ),
    );
    rows.push(
      await race(`${work}: ${algorithm}`, count * length, () => abreast.hashMany(algorithm, messages), peers),
    );
    if (length > 32) continue;
    const packed = new Uint8Array(count * length);
    messages.forEach((message, index) => packed.set(message, index * length));
    rows.push(
      await race(
        `${work}, packed: ${algorithm}`,
        count * length,
        () => abreast.hashPacked(algorithm, packed, length),
        { "hash-wasm": peers["hash-wasm"] },
      ),
    );
  }

  // The peers read as abreast does, into one buffer that is used again, which is the fastest way.
  let buffer = new ArrayBuffer(PART_SIZE);
  const byParts = (await peersFor("md5"))(async (digest) => {
    const digests = [];
    const handle =
      "name" in ours && node
        ? await process.getBuiltinModule("node:fs/promises").open(String(ours.name))
        : undefined;
    for (let at = 0; at < file.size; at += PART_SIZE) {
      if (handle) {
        digests.push(await digest((await handle.read(new Uint8Array(buffer), 0, PART_SIZE, at)).buffer));
        continue;
      }
      const reader = file
        .slice(at, at + PART_SIZE)
        .stream()
        .getReader({ mode: "byob" });
      for (let filled = 0; filled < PART_SIZE;) {
        const { value } = await held(reader, reader.read(new Uint8Array(buffer, filled)));
        [buffer, filled] = [value!.buffer, filled + value!.length];
      }
      await reader.cancel();
      digests.push(await digest(new Uint8Array(buffer)));
    }
    await handle?.close();
    return digests;
  });
  rows.push(
    await race(
      `the 8 MiB parts of a file of ${file.size >> 20} MiB: md5`,
      file.size,
      () => abreast.hashParts("md5", ours, PART_SIZE),
      byParts,
    ),
  );

  const long = random(PART_SIZE);
  for (const algorithm of ["md5", "sha256"] as const) {
    const peers = (await peersFor(algorithm))(async (digest) => [await digest(long)]);
    const stream = async () => [(await abreast.createHash(algorithm)).update(long).digest()];
    rows.push(await race(`one stream of 8 MiB, by \`createHash\`: ${algorithm}`, long.length, stream, peers));
  }
  return rows;
}
