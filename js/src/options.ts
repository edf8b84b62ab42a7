import { checkEncoding, type Encoding } from "./encoding.js";

/** What every long call takes. */
export interface Watching {
  /** Is called now and then with the bytes that are done and those in all, and last with both the same. */
  onProgress?: (done: number, total: number) => void;
  /** Stops the call, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface Options<E extends Encoding = "hex"> extends Watching {
  /** The form of each digest: `'hex'`, which is the default, `'base64'` or `'bytes'`. */
  encoding?: E;
}

/** An option that is misspelt or misplaced would otherwise give another result without a word. */
export function checkOptions(options: Options<Encoding>, ...others: string[]): void {
  const known = [...others, "onProgress", "signal"];
  if (typeof options !== "object" || options === null)
    throw new TypeError(`the options must be an object, such as { ${known[0]}: … }`);
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown) throw new TypeError(`this call has no option '${unknown}', only ${known.join(", ")}`);
  if (options.onProgress && typeof options.onProgress !== "function")
    throw new TypeError("onProgress must be a function");
  if (options.signal && !options.signal.throwIfAborted)
    throw new TypeError("signal must be an AbortSignal, such as controller.signal");
  checkEncoding(options.encoding);
}
