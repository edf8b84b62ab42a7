// The platform's own hashes, and when they beat the lanes. They have the CPU's SHA instructions, which
// WebAssembly lacks, but each call costs more.

import type { Engine } from "./module.js";

export interface PlatformStream {
  update(piece: Uint8Array): unknown;
  digest(): Uint8Array;
}

export interface Platform {
  /** It is the faster for messages of at least this length... */
  minLength: number;
  /** ...unless there are at least this many to fill the lanes. */
  lanesWinFrom: number;
  hash(message: Uint8Array): Uint8Array | Promise<Uint8Array>;
  /** WebCrypto has no streams. */
  stream?: () => PlatformStream;
}

// Asking for the module like this keeps bundlers from looking for it.
const nodeCrypto = globalThis.process?.getBuiltinModule?.("node:crypto");
let nodeNames: string[] | undefined;

export function platformFor({ name, digestLength }: Engine): Platform | undefined {
  const nodeName = name.startsWith("blake2") ? `${name}${8 * digestLength}` : name;
  if (
    nodeCrypto &&
    (nodeNames ??= nodeCrypto.getHashes()).includes(nodeName) &&
    !/^(shake|whirlpool)/.test(name)
  ) {
    const stream = () => nodeCrypto.createHash(nodeName);
    try {
      stream();
    } catch {
      // In FIPS mode, OpenSSL lists hashes that it refuses.
      return undefined;
    }
    const lanesWinFrom = /^(md5|ripemd|blake2s)/.test(name) ? 2 : Infinity;
    return { minLength: 2048, lanesWinFrom, stream, hash: (message) => stream().update(message).digest() };
  }
  const subtle = globalThis.crypto?.subtle;
  if (!subtle || !/^sha(1|256|384|512)$/.test(name)) return undefined;
  const hash = async (message: Uint8Array) => {
    // WebCrypto refuses shared memory.
    const own =
      message.buffer instanceof ArrayBuffer ? (message as Uint8Array<ArrayBuffer>) : message.slice();
    return new Uint8Array(await subtle.digest(`SHA-${name.slice(3)}`, own));
  };
  return { minLength: 16_384, lanesWinFrom: Infinity, hash };
}
