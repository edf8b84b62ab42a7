// Messages in memory.

import { type Bytes, bytesOf, checkBytes, type Digest, encode, type Encoding } from "./encoding.js";
import { Engine } from "./module.js";
import { checkOptions, type Options, type Watching } from "./options.js";
import { Pace } from "./pace.js";
import { platformFor } from "./platform.js";
import { hashSources } from "./sources.js";

/** One call of the module takes about this much, which stays in the CPU's cache. */
const WINDOW_COUNT = 1536;
const WINDOW_LENGTH = 1536 * 1024;
/** A window has room for too few longer messages to fill the lanes, so those go piece by piece. */
const MAX_SHORT_LENGTH = 128 * 1024;

interface Batch {
  count: number;
  length(index: number): number;
  message(index: number): Uint8Array;
  /** The digests of the messages from `start` to `end`. */
  hash(start: number, end: number): Uint8Array;
}

async function hashBatch(engine: Engine, batch: Batch, watching: Watching): Promise<Bytes> {
  const { count } = batch;
  const platform = platformFor(engine);
  const platformFrom = platform && count < platform.lanesWinFrom ? platform.minLength : Infinity;
  const wayOf = (index: number) => {
    const length = batch.length(index);
    if (platformFrom <= length && length <= WINDOW_LENGTH) return "platform";
    return length < MAX_SHORT_LENGTH ? "lanes" : "pieces";
  };
  const digests = new Uint8Array(count * engine.digestLength);
  const put = (index: number, found: Uint8Array) => digests.set(found, index * engine.digestLength);
  let total = 0;
  for (let index = 0; index < count; index++) total += batch.length(index);
  const [pace, long] = [new Pace(total, watching), [] as number[]];

  for (let start = 0; start < count;) {
    const way = wayOf(start);
    if (way === "pieces") {
      long.push(start++);
      continue;
    }
    let [end, length] = [start, 0];
    const last = Math.min(count, start + WINDOW_COUNT);
    while (end < last && length < WINDOW_LENGTH && wayOf(end) === way) length += batch.length(end++);
    if (platform && way === "platform") {
      const found = Array.from({ length: end - start }, (_, at) => platform.hash(batch.message(start + at)));
      (await Promise.all(found)).forEach((digest, at) => put(start + at, digest));
    } else {
      put(start, batch.hash(start, end));
    }
    start = end;
    await pace.advance(length);
  }
  await hashSources(
    engine,
    { count: long.length, at: (at) => batch.message(long[at]) },
    pace,
    (at, digest) => {
      if (digest instanceof Error) throw digest;
      put(long[at], digest);
    },
  );
  pace.end();
  return digests;
}

/** A digest for each message. A string counts as its UTF-8. No message may change until the call has ended. */
export async function hashMany<E extends Encoding = "hex">(
  algorithm: string,
  messages: Iterable<Uint8Array | string> & object,
  options: Options<E> = {},
): Promise<Digest<E>[]> {
  if (typeof messages !== "object" || ArrayBuffer.isView(messages) || !messages?.[Symbol.iterator]) {
    throw new TypeError("the messages must be a list; for one message, write [message]");
  }
  checkOptions(options, "encoding");
  const all = [...messages];
  // Text is encoded only when its turn comes, and until then counts by its length.
  for (let at = 0; at < all.length; at++) {
    if (typeof all[at] !== "string" && !(all[at] instanceof Uint8Array)) bytesOf(all[at], `message ${at}`);
  }
  const engine = await Engine.load(algorithm);
  const digests = await hashBatch(
    engine,
    {
      count: all.length,
      length: (index) => all[index].length,
      message: (index) => bytesOf(all[index], "a message"),
      hash: (start, end) => engine.hash(all.slice(start, end)),
    },
    options,
  );
  const [encoded, pace] = [new Array<Digest<E>>(all.length), new Pace(0, { signal: options.signal })];
  const { digestLength } = engine;
  for (let start = 0; start < all.length; start += WINDOW_COUNT) {
    const window = digests.subarray(start * digestLength, (start + WINDOW_COUNT) * digestLength);
    encode(window, digestLength, options.encoding).forEach((digest, at) => (encoded[start + at] = digest));
    await pace.advance(0);
  }
  return encoded;
}

/**
 * The digests, back to back, of messages that lie back to back in `data`. No object is made for each.
 *
 * `layout` is the length of every message, or else offsets as in Arrow: message `i` runs from
 * `layout[i]` to `layout[i + 1]`.
 */
export async function hashPacked(
  algorithm: string,
  data: Uint8Array,
  layout: number | ArrayLike<number | bigint>,
  options: Watching = {},
): Promise<Bytes> {
  checkBytes(data, "the data");
  checkOptions(options);
  const offsets = offsetsOf(data.length, layout);
  const engine = await Engine.load(algorithm);
  const dataTo = (end: number) => {
    if (data.length < offsets[end]) throw new Error("the data was transferred or shrunk while it was hashed");
    return data;
  };
  const batch: Batch = {
    count: Math.max(0, offsets.length - 1),
    length: (index) => offsets[index + 1] - offsets[index],
    message: (index) => dataTo(index + 1).subarray(offsets[index], offsets[index + 1]),
    hash: (start, end) => engine.hashAt(dataTo(end), offsets.subarray(start, end + 1)),
  };
  return hashBatch(engine, batch, options);
}

function offsetsOf(dataLength: number, layout: number | ArrayLike<number | bigint>): Float64Array {
  if (typeof layout === "number") {
    if (!Number.isInteger(layout) || layout < 1 || dataLength % layout !== 0) {
      throw new RangeError(`${dataLength} bytes do not divide into messages of ${layout}`);
    }
    const offsets = new Float64Array(dataLength / layout + 1);
    for (let index = 0; index < offsets.length; index++) offsets[index] = index * layout;
    return offsets;
  }
  if (typeof layout !== "object" || typeof layout?.length !== "number") {
    throw new TypeError("the layout must be the length of every message, or a list of offsets");
  }
  const offsets = new Float64Array(layout.length);
  for (let index = 0; index < layout.length; index++) {
    const given = layout[index];
    const offset = typeof given === "bigint" ? Number(given) : given;
    if (!Number.isInteger(offset) || offset < (index > 0 ? offsets[index - 1] : 0) || offset > dataLength) {
      throw new RangeError(
        `offset ${index} is no whole number, below the one before it, or past the ${dataLength} bytes of data`,
      );
    }
    offsets[index] = offset;
  }
  return offsets;
}
