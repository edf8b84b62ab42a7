import type { Watching } from "./options.js";

/** After working for this many milliseconds, a call lets the page draw and take input. */
const TURN = 8;

function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    // A timer would wait for 4 ms, and in a hidden tab for a second.
    const { port1, port2 } = new MessageChannel();
    port1.addEventListener("message", () => resolve(port1.close()));
    port1.start();
    port2.postMessage(null);
  });
}

/** Reports a call's progress, stops it, and keeps it from freezing the page. */
export class Pace {
  #done = 0;
  #since = performance.now();
  readonly #total: number;
  readonly #watching: Watching;

  constructor(total: number, watching: Watching) {
    [this.#total, this.#watching] = [total, watching];
    watching.signal?.throwIfAborted();
  }

  async advance(length: number): Promise<void> {
    this.#done += length;
    if (performance.now() - this.#since > TURN) {
      this.#watching.onProgress?.(Math.min(this.#done, this.#total), this.#total);
      await nextTask();
      this.#since = performance.now();
    }
    this.#watching.signal?.throwIfAborted();
  }

  end(): void {
    this.#watching.onProgress?.(this.#total, this.#total);
  }
}

/** Adds up sizes. Asking a chosen file for its size the first time blocks, for up to half a millisecond. */
export async function totalSize(files: { size: number }[], signal?: AbortSignal): Promise<number> {
  const pace = new Pace(0, { signal });
  let total = 0;
  for (const file of files) {
    total += file.size;
    await pace.advance(0);
  }
  return total;
}
