// Files by their paths, in Node. Its own blobs of files are slower, and in Node 20 end at 4 GiB.

import type { Buffers, Reader } from "./readers.js";

export const CHANGED = "it has changed since it was opened";

function files(): typeof import("node:fs/promises") {
  // Asking for the module like this keeps bundlers from looking for it.
  const module = globalThis.process?.getBuiltinModule?.("node:fs/promises");
  if (!module) throw new Error("openFile needs Node 20.16 or later; in a browser, pass a File");
  return module;
}

const versionOf = ({ size, mtimeMs, ino }: { size: number; mtimeMs: number; ino: number }) =>
  `${size} ${mtimeMs} ${ino}`;

/** A path that a change of the working folder does not move, and what was there at first. */
interface Origin {
  path: string;
  version: string;
}

/** What {@link openFile} gives. Every call that takes a `Blob` takes it too. */
export class DiskFile {
  readonly name: string;
  readonly size: number;
  readonly #start: number;
  readonly #origin: Origin;

  /** @internal */
  constructor(name: string, origin: Origin, start: number, end: number) {
    [this.name, this.#origin, this.#start, this.size] = [name, origin, start, end - start];
  }

  /** @internal */
  slice(start: number, end: number): DiskFile {
    return new DiskFile(this.name, this.#origin, this.#start + start, this.#start + end);
  }

  /** @internal */
  async open(buffers: Buffers): Promise<Reader> {
    const handle = await files().open(this.#origin.path);
    let position = this.#start;
    return {
      async read(length) {
        const bytes = buffers.take(length);
        let filled = 0;
        for (let count = 1; count > 0 && filled < length; filled += count, position += count) {
          count = (await handle.read(bytes, filled, length - filled, position)).bytesRead;
        }
        return bytes.subarray(0, filled);
      },
      checkEnd: async () => {
        const stats = await handle.stat();
        // The files in `/proc` have bytes and no size.
        const goesOn =
          position === stats.size && (await handle.read(new Uint8Array(1), 0, 1, position)).bytesRead > 0;
        if (goesOn || versionOf(stats) !== this.#origin.version) throw new Error(CHANGED);
      },
      close: () => handle.close(),
    };
  }
}

/** In Node, a regular file of any size. It is open only while it is read, which fails if it has changed. */
export async function openFile(path: string): Promise<DiskFile> {
  const stats = await files().stat(path);
  if (!stats.isFile()) throw new Error(`${path} is not a regular file`);
  return new DiskFile(path, { path: await files().realpath(path), version: versionOf(stats) }, 0, stats.size);
}
