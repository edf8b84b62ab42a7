import { type Bytes, bytesOf, checkBytes, type Digest, encode, type Encoding } from "./encoding.js";
import { EMPTY, Engine } from "./module.js";

/** Short pieces are gathered, as a call of the module costs as much as hashing a kilobyte. */
const GATHERED_LENGTH = 16 * 1024;
const MAX_CALL_LENGTH = 1024 * 1024;

/** One message that arrives in pieces. Its methods return at once, and so block while they hash. */
export class Hash {
  readonly #engine: Engine;
  readonly #gathered = new Uint8Array(GATHERED_LENGTH);
  #gatheredLength = 0;
  #state: Uint8Array;
  #position: number;

  /** @internal */
  constructor(engine: Engine, state: Uint8Array) {
    [this.#engine, this.#state, this.#position] = [engine, state, engine.finish(state)[1]];
  }

  /** The bytes of the message so far. After restoring a state, that is where to go on. */
  get position(): number {
    return this.#position;
  }

  /** Appends a piece. A string counts as its UTF-8. */
  update(piece: Uint8Array | string, ...more: []): this {
    if (typeof (more as unknown[])[0] === "string")
      throw new TypeError("update takes no encoding; decode the text to bytes first");
    const bytes = bytesOf(piece, "the piece");
    if (this.#gatheredLength + bytes.length > GATHERED_LENGTH) this.#flush();
    if (bytes.length <= GATHERED_LENGTH) {
      this.#gathered.set(bytes, this.#gatheredLength);
      this.#gatheredLength += bytes.length;
    } else {
      for (let at = 0; at < bytes.length; at += MAX_CALL_LENGTH)
        this.#take(bytes.subarray(at, at + MAX_CALL_LENGTH));
    }
    this.#position += bytes.length;
    return this;
  }

  /** The digest of the message so far. More pieces may follow. */
  digest<E extends Encoding = "hex">(encoding?: E): Digest<E> {
    const [digest] = this.#engine.finish(this.#flush());
    return encode(digest, digest.length, encoding)[0];
  }

  /** The state, from which `createHash` goes on, as do abreast's libraries for Rust, C and Python. */
  save(): Bytes {
    return this.#flush().slice();
  }

  #take(bytes: Uint8Array): void {
    [this.#state] = this.#engine.update([[this.#state, bytes]]);
  }

  #flush(): Uint8Array {
    if (this.#gatheredLength > 0) this.#take(this.#gathered.subarray(0, this.#gatheredLength));
    this.#gatheredLength = 0;
    return this.#state;
  }
}

/** A stream that starts empty, or from a `state` that {@link Hash.save} has given. */
export async function createHash(algorithm: string, ...state: [] | [state: Uint8Array]): Promise<Hash> {
  // A state that is `undefined` was lost on its way, and starting afresh would give a wrong digest.
  if (state.length > 0) checkBytes(state[0], "the state", "a Uint8Array from save()");
  const saved = state[0] && new Uint8Array(state[0]);
  const engine = await Engine.load(algorithm);
  return new Hash(engine, saved ?? engine.update([[EMPTY, EMPTY]])[0]);
}
