/** The form of a digest. */
export type Encoding = "hex" | "base64" | "bytes";
/** A `Uint8Array` that is not shared, spelt so that old and new versions of TypeScript both read it. */
export type Bytes = ReturnType<Uint8Array["slice"]>;
export type Digest<E extends Encoding> = E extends "bytes" ? Bytes : string;

const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];
/** The two digits of each byte, as one number. */
const PAIRS = new Uint16Array(
  encoder.encode(Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0")).join(""))
    .buffer,
);

export function checkEncoding(encoding: unknown = "hex"): void {
  if (encoding !== "hex" && encoding !== "base64" && encoding !== "bytes") {
    throw new TypeError(`the encoding must be 'hex', 'base64' or 'bytes', not '${String(encoding)}'`);
  }
}

/** Each of the digests that lie back to back. */
export function encode<E extends Encoding>(digests: Uint8Array, length: number, encoding?: E): Digest<E>[] {
  checkEncoding(encoding);
  const all = new Array<string | Uint8Array>(digests.length / length);
  if ((encoding ?? "hex") !== "hex") {
    for (let index = 0; index < all.length; index++) {
      const digest = digests.slice(index * length, (index + 1) * length);
      all[index] = encoding === "bytes" ? digest : btoa(String.fromCharCode(...digest));
    }
    return all as Digest<E>[];
  }
  // Decoding once and cutting the text is several times as fast as making each digest's own.
  const digits = new Uint16Array(digests.length);
  for (let at = 0; at < digits.length; at++) digits[at] = PAIRS[digests[at]];
  const text = decoder.decode(digits);
  for (let index = 0; index < all.length; index++)
    all[index] = text.slice(2 * index * length, 2 * (index + 1) * length);
  return all as Digest<E>[];
}

const kindOf = (value: unknown) => Object.prototype.toString.call(value).slice(8, -1);

/** Checks that `value` is bytes. An array from another frame fails `instanceof`. */
export function checkBytes(
  value: unknown,
  name: string,
  wanted = "a Uint8Array",
): asserts value is Uint8Array {
  if (!(value instanceof Uint8Array) && kindOf(value) !== "Uint8Array")
    throw new TypeError(`${name} must be ${wanted}, not ${kindOf(value)}`);
}

/** A message's bytes. Text becomes UTF-8. */
export function bytesOf(message: unknown, name: string): Uint8Array {
  if (typeof message === "string") return encoder.encode(message);
  checkBytes(message, name, "a Uint8Array or a string");
  return message;
}
