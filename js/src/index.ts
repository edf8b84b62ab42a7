// Standard hashes in WebAssembly, with many messages side by side in SIMD lanes. MD5 and SHA-1 are broken.

export { hashMany, hashPacked } from "./batches.js";
export { type DiskFile, openFile } from "./disk.js";
export type { Digest, Encoding } from "./encoding.js";
export { etag, type EtagOptions, type FileResult, hashFiles, hashParts } from "./files.js";
export { createHash, type Hash } from "./hash.js";
export type { Options, Watching } from "./options.js";
