// The WebAssembly modules. `native/src/lib.rs` describes their calls.

import { held } from "./held.js";

interface Exports {
  memory: WebAssembly.Memory;
  input(length: number): number;
  output(): number;
  call(job: number, algorithm: number, digestLength: number, count: number): number;
}

const [DESCRIBE, HASH, UPDATE, FINISH] = [0, 1, 2, 3] as const;
const UNFIT = "abreast needs WebAssembly with SIMD, as in Chrome 96, Firefox 113, Safari 16.4 and Node 20";
const encoder = new TextEncoder();
export const EMPTY = new Uint8Array();

// The modules are imported as text, because that needs no loader, fetch or setting in any bundler.
const SOURCES = { md5: () => import("./wasm/md5.js"), all: () => import("./wasm/all.js") };
const instances = new Map<string, Promise<Exports>>();

async function instantiate(source: keyof typeof SOURCES): Promise<Exports> {
  if (!globalThis.WebAssembly || !globalThis.DecompressionStream) throw new Error(UNFIT);
  const text = atob((await SOURCES[source]()).default);
  const packed = new Blob([Uint8Array.from(text, (letter) => letter.charCodeAt(0))]);
  const reader = packed.stream().pipeThrough(new DecompressionStream("gzip")).getReader();
  const [pieces, next] = [[] as Uint8Array<ArrayBuffer>[], () => held(reader, reader.read())];
  for (let read = await next(); !read.done; read = await next()) pieces.push(read.value);
  const bytes = await new Blob(pieces).arrayBuffer();
  if (!WebAssembly.validate(bytes)) throw new Error(UNFIT);
  return (await WebAssembly.instantiate(bytes)).instance.exports as unknown as Exports;
}

function instance(source: keyof typeof SOURCES): Promise<Exports> {
  const loading = instances.get(source) ?? instantiate(source);
  instances.set(source, loading);
  // A download that has failed is tried again by the next call.
  loading.catch(() => instances.delete(source));
  return loading;
}

/** One algorithm in its module. Each result is a view of the module's memory, good until the next call. */
export class Engine {
  name = "";
  digestLength = 0;
  #algorithm = 0;
  readonly #exports: Exports;

  private constructor(exports: Exports) {
    this.#exports = exports;
  }

  static async load(name: string): Promise<Engine> {
    if (typeof name !== "string") throw new TypeError("the algorithm must be a name, such as 'sha256'");
    const engine = new Engine(
      await instance(name.replace(/[-_/]/g, "").toLowerCase() === "md5" ? "md5" : "all"),
    );
    const [, base = name, bits = 0] = /^(blake2[bs])-([1-9]\d{0,2})$/i.exec(name) ?? [];
    if (Number(bits) % 8 !== 0) throw new RangeError(`${name} has no whole number of bytes`);
    engine.digestLength = Number(bits) / 8;
    const answer = engine.#call(DESCRIBE, [base]);
    [engine.#algorithm, engine.digestLength] = answer;
    engine.name = new TextDecoder().decode(answer.subarray(2));
    // This fails if the algorithm has no digests of that length.
    engine.hash([]);
    return engine;
  }

  /** The digests, back to back. */
  hash(messages: (Uint8Array | string)[]): Uint8Array {
    return this.#call(HASH, messages);
  }

  /** The same for the messages between `offsets`, which are not checked. */
  hashAt(data: Uint8Array, offsets: Float64Array): Uint8Array {
    const [first, count] = [offsets[0], offsets.length - 1];
    const [places, bytes] = this.#room(count, offsets[count] - first);
    for (let index = 0; index <= count; index++) places.setUint32(4 * index, offsets[index] - first, true);
    bytes.set(data.subarray(first, offsets[count]));
    return this.#run(HASH, count);
  }

  /** Takes a state and a piece for each stream, and returns a copy of each new state. */
  update(streams: [Uint8Array, Uint8Array][]): Uint8Array[] {
    let left = this.#call(UPDATE, streams.flat());
    return streams.map(() => {
      const state = left.slice(2, 2 + left[0] + 256 * left[1]);
      left = left.subarray(2 + state.length);
      return state;
    });
  }

  /** A copy of a stream's digest, and the length of its message. */
  finish(state: Uint8Array): [Uint8Array, number] {
    const answer = this.#call(FINISH, [state]).slice();
    return [answer.slice(8), Number(new DataView(answer.buffer).getBigUint64(0, true))];
  }

  #room(count: number, length: number): [DataView, Uint8Array] {
    const head = 4 * (count + 1);
    const start = this.#exports.input(head + length) >>> 0;
    const { buffer } = this.#exports.memory;
    return [new DataView(buffer, start, head), new Uint8Array(buffer, start + head, length)];
  }

  #call(job: number, strings: (Uint8Array | string)[]): Uint8Array {
    let [room, end] = [0, 0];
    for (const string of strings) room += typeof string === "string" ? 3 * string.length : string.length;
    const [places, bytes] = this.#room(strings.length, room);
    for (let index = 0; index < strings.length; index++) {
      const string = strings[index];
      places.setUint32(4 * index, end, true);
      if (typeof string === "string") {
        end += encoder.encodeInto(string, bytes.subarray(end)).written;
      } else {
        bytes.set(string, end);
        end += string.length;
      }
    }
    places.setUint32(4 * strings.length, end, true);
    return this.#run(job, strings.length);
  }

  #run(job: number, count: number): Uint8Array {
    const length = this.#exports.call(job, this.#algorithm, this.digestLength, count);
    const output = new Uint8Array(
      this.#exports.memory.buffer,
      this.#exports.output() >>> 0,
      Math.abs(length),
    );
    if (length < 0) throw new RangeError(new TextDecoder().decode(output));
    return output;
  }
}
