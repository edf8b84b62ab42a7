// Reads a source from its start to its end. Long ones go into buffers that are used again, since making a
// buffer for each piece is several times slower, and leaves over 100 MB to the garbage collector.

import { CHANGED, DiskFile } from "./disk.js";
import { held } from "./held.js";

export type Source = Blob | DiskFile | Uint8Array;

export interface Reader {
  /** The next `length` bytes, which are good until they are given to `recycle`. */
  read(length: number): Promise<Uint8Array>;
  /** Fails unless the source ends here, as it was when it was opened. */
  checkEnd?(): Promise<void>;
  close?(): Promise<void>;
}

/** A shorter blob does not repay a stream. */
const MIN_STREAMED_LENGTH = 256 * 1024;

export function lengthOf(source: Source): number {
  return "size" in source ? source.size : source.length;
}

export function nameOf(source: Source): string | undefined {
  return "name" in source ? source.name : undefined;
}

export class Buffers {
  readonly #spare: ArrayBuffer[] = [];
  readonly #own = new WeakSet<ArrayBufferLike>();

  take(length: number): Uint8Array<ArrayBuffer> {
    const fit = this.#spare.findIndex(({ byteLength }) => byteLength >= length);
    // If none fits, one is dropped, so that their number does not grow.
    const [spare] = this.#spare.splice(fit, 1);
    return this.adopt(new Uint8Array(fit < 0 ? new ArrayBuffer(length) : spare, 0, length));
  }

  adopt(bytes: Uint8Array<ArrayBuffer>): Uint8Array<ArrayBuffer> {
    this.#own.add(bytes.buffer);
    return bytes;
  }

  recycle({ buffer }: Uint8Array): void {
    if (this.#own.delete(buffer)) this.#spare.push(buffer as ArrayBuffer);
  }
}

export async function openReader(source: Source, buffers: Buffers): Promise<Reader> {
  if (source instanceof DiskFile) return source.open(buffers);
  let position = 0;
  if (!("size" in source)) return { read: async (length) => source.subarray(position, (position += length)) };
  await checkSize(source);
  const stream = source.size < MIN_STREAMED_LENGTH ? undefined : streamOf(source);
  if (!stream) {
    // A file that is gone may claim to be empty, and only reading it unsliced tells.
    const next = (length: number) =>
      length === source.size ? source : source.slice(position, (position += length));
    return { read: async (length) => new Uint8Array(await next(length).arrayBuffer()) };
  }
  const fill = (bytes: Uint8Array<ArrayBuffer>) => held(stream, stream.read(bytes));
  return {
    async read(length) {
      let [{ buffer }, filled] = [buffers.take(length), 0];
      while (filled < length) {
        const { done, value } = await fill(new Uint8Array(buffer, filled, length - filled));
        if (done) throw new Error(CHANGED);
        [buffer, filled] = [value.buffer, filled + value.length];
      }
      return buffers.adopt(new Uint8Array(buffer, 0, length));
    },
    async checkEnd() {
      if (!(await fill(new Uint8Array(1))).done) throw new Error(CHANGED);
    },
    close: () => stream.cancel(),
  };
}

function streamOf(blob: Blob): ReadableStreamBYOBReader | undefined {
  try {
    return blob.stream().getReader({ mode: "byob" });
  } catch {
    // Older browsers cannot read into a buffer of ours.
    return undefined;
  }
}

/**
 * In Node 20, `fs.openAsBlob` keeps only the low 32 bits of a file's size, so a large file would get the
 * digest of its start. The only way to tell is to claim one more byte, and to see whether it is there.
 */
export async function checkSize(blob: Blob): Promise<void> {
  const key = Object.getOwnPropertySymbols(blob).find(({ description }) => description === "kLength");
  if (!key || blob.size >= 2 ** 32 - 1) return;
  const longer: Blob = Object.create(blob, { [key]: { value: blob.size + 1 } });
  if ((await longer.slice(blob.size, blob.size + 1).arrayBuffer()).byteLength > 0) {
    throw new Error("it has 4 GiB or more, which this Node's Blob cuts short; use abreast's openFile");
  }
}
