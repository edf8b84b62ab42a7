// Hashes messages that have to be read, or are too long for one call, a piece of each at a time.

import { CHANGED } from "./disk.js";
import { EMPTY, type Engine } from "./module.js";
import type { Pace } from "./pace.js";
import { type Platform, type PlatformStream, platformFor } from "./platform.js";
import { Buffers, lengthOf, nameOf, openReader, type Reader, type Source } from "./readers.js";

/** The widest kernel's lanes, which every other's divide. */
const LANES = 12;
const PIECE_LENGTH = 512 * 1024;
/** A round is what is read at once. The next is read while one is hashed, so two are in memory. */
const ROUND_LENGTH = LANES * PIECE_LENGTH;
const MAX_ROUND_COUNT = 96;
/** WebCrypto takes a message only whole, and copies it. It is given none that is longer. */
const MAX_WHOLE_LENGTH = 16 * 1024 * 1024;

/** Each is made only when its turn comes, since slicing thousands of parts at once would freeze the page. */
export interface Sources {
  count: number;
  at(index: number): Source;
  /** What errors call them all. */
  name?: string;
}

interface Job {
  index: number;
  source: Source;
  name?: string;
  length: number;
  /** How far its reading has been planned. */
  planned: number;
  state: Uint8Array;
  reader?: Reader;
  stream?: PlatformStream;
  hasFailed?: boolean;
}

interface Piece {
  job: Job;
  start: number;
  end: number;
}

function* rounds(sources: Sources, platform?: Platform): Generator<Piece[]> {
  const wholeUpTo = platform && !platform.stream ? MAX_WHOLE_LENGTH : 0;
  let [next, open] = [0, [] as Job[]];
  while (next < sources.count || open.length > 0) {
    const round: Piece[] = [];
    for (let room = ROUND_LENGTH; room > 0 && round.length < MAX_ROUND_COUNT;) {
      if (round.length === open.length) {
        if (next === sources.count) break;
        const source = sources.at(next);
        open.push({
          index: next++,
          source,
          name: nameOf(source) ?? sources.name,
          length: lengthOf(source),
          planned: 0,
          state: EMPTY,
        });
      }
      const job = open[round.length];
      const start = job.planned;
      job.planned = job.length <= wholeUpTo ? job.length : Math.min(job.length, start + PIECE_LENGTH);
      round.push({ job, start, end: job.planned });
      room -= job.planned - start;
    }
    yield round;
    open = open.filter((job, at) => at >= round.length || (job.planned < job.length && !job.hasFailed));
  }
}

/** The reason why a source has no digest. */
export function unreadable(name: string | undefined, cause: unknown): Error {
  return new Error(
    `${name ?? "the data"} cannot be read: ${cause instanceof Error ? cause.message : String(cause)}`,
    {
      cause,
    },
  );
}

/** Reads the pieces of one call, and closes every source that it opens. */
class Reading {
  readonly buffers = new Buffers();
  readonly #open = new Set<Job>();

  async read({ job, start, end }: Piece): Promise<Uint8Array | Error | undefined> {
    if (job.hasFailed) return undefined;
    try {
      this.#open.add(job);
      job.reader ??= await openReader(job.source, this.buffers);
      const bytes = await job.reader.read(end - start);
      if (bytes.length !== end - start) throw new Error(CHANGED);
      if (end === job.length) {
        await job.reader.checkEnd?.();
        await this.#close(job);
      }
      return bytes;
    } catch (cause) {
      job.hasFailed = true;
      await this.#close(job);
      return unreadable(job.name, cause);
    }
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#open].map((job) => this.#close(job)));
  }

  async #close(job: Job): Promise<void> {
    // Nothing was written, so a failure to close loses nothing.
    if (this.#open.delete(job)) await job.reader?.close?.().catch(() => {});
  }
}

type Put = (index: number, digest: Uint8Array | Error) => void;

async function hashRound(
  engine: Engine,
  platform: Platform | undefined,
  round: [Piece, Uint8Array][],
  put: Put,
): Promise<void> {
  const inLanes: [Piece, Uint8Array][] = [];
  const onPlatform: Promise<void>[] = [];
  for (const [piece, bytes] of round) {
    const { job, start, end } = piece;
    const prefersPlatform =
      platform && start === 0 && job.length >= platform.minLength && round.length < platform.lanesWinFrom;
    if (prefersPlatform && end === job.length) {
      onPlatform.push(Promise.resolve(platform.hash(bytes)).then((digest) => put(job.index, digest)));
    } else if ((job.stream ??= prefersPlatform ? platform.stream?.() : undefined)) {
      job.stream.update(bytes);
      if (end === job.length) put(job.index, job.stream.digest());
    } else {
      inLanes.push([piece, bytes]);
    }
  }
  await Promise.all(onPlatform);

  const states = engine.update(inLanes.map(([{ job }, bytes]) => [job.state, bytes]));
  for (const [at, [{ job, end }]] of inLanes.entries()) {
    job.state = states[at];
    if (end === job.length) put(job.index, engine.finish(job.state)[0]);
  }
}

/** Calls `put` with each source's index and its digest, or the reason why it has none. */
export async function hashSources(engine: Engine, sources: Sources, pace: Pace, put: Put): Promise<void> {
  const [platform, reading] = [platformFor(engine), new Reading()];
  const plan = rounds(sources, platform);
  const readNext = () => {
    const round: Piece[] = plan.next().value ?? [];
    return Promise.all(round.map(async (piece) => [piece, await reading.read(piece)] as const));
  };
  let next = readNext();
  try {
    for (let round = await next; round.length > 0; round = await next) {
      next = readNext();
      const good: [Piece, Uint8Array][] = [];
      for (const [piece, found] of round) {
        if (found instanceof Error) put(piece.job.index, found);
        else if (found) good.push([piece, found]);
      }
      await hashRound(engine, platform, good, put);
      for (const [, bytes] of good) reading.buffers.recycle(bytes);
      await pace.advance(round.reduce((sum, [{ start, end }]) => sum + end - start, 0));
    }
  } finally {
    await next;
    await reading.closeAll();
  }
}
