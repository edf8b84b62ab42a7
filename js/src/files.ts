// Blobs and files.

import { DiskFile } from "./disk.js";
import { type Digest, encode, type Encoding } from "./encoding.js";
import { Engine } from "./module.js";
import { checkOptions, type Options, type Watching } from "./options.js";
import { Pace, totalSize } from "./pace.js";
import { checkSize, nameOf } from "./readers.js";
import { hashSources, unreadable } from "./sources.js";

export const USUAL_PART_SIZE = 8 * 1024 * 1024;
const MAX_PARTS = 1_000_000;
const MAX_S3_PARTS = 10_000;

function checkBlob(blob: Blob | DiskFile, name: string): void {
  if (!(blob instanceof DiskFile) && (typeof blob?.arrayBuffer !== "function" || !("size" in blob))) {
    throw new TypeError(`${name} must be a Blob or a File; in Node, openFile takes a path`);
  }
}

function checkPartSize(size: number, name: string, least = 1): void {
  if (!Number.isSafeInteger(size) || size < least) {
    throw new RangeError(
      `${name} must be a whole number of bytes from ${least} up, not ${typeof size === "number" ? size : `a ${typeof size}`}`,
    );
  }
}

/** The digests back to back. An empty blob is one part. */
async function digestsOfParts(
  engine: Engine,
  blob: Blob | DiskFile,
  partSize: number,
  watching: Watching,
): Promise<Uint8Array> {
  if (!(blob instanceof DiskFile))
    await checkSize(blob).catch((cause) => Promise.reject(unreadable(nameOf(blob), cause)));
  const count = Math.max(1, Math.ceil(blob.size / partSize));
  if (count > MAX_PARTS) throw new RangeError(`that would be ${count} parts, and the most is ${MAX_PARTS}`);
  const part = (index: number) =>
    count === 1 ? blob : blob.slice(index * partSize, Math.min(blob.size, (index + 1) * partSize));
  const [digests, pace] = [new Uint8Array(count * engine.digestLength), new Pace(blob.size, watching)];
  await hashSources(engine, { count, at: part, name: nameOf(blob) }, pace, (index, digest) => {
    if (digest instanceof Error) throw digest;
    digests.set(digest, index * engine.digestLength);
  });
  pace.end();
  return digests;
}

/** A digest for each part of `partSize` bytes. The last part may be shorter, and an empty blob has none. */
export async function hashParts<E extends Encoding = "hex">(
  algorithm: string,
  blob: Blob | DiskFile,
  partSize: number,
  options: Options<E> = {},
): Promise<Digest<E>[]> {
  checkBlob(blob, "the second argument");
  checkPartSize(partSize, "the part size");
  checkOptions(options, "encoding");
  const engine = await Engine.load(algorithm);
  const digests = await digestsOfParts(engine, blob, partSize, options);
  return blob.size === 0 ? [] : encode(digests, engine.digestLength, options.encoding);
}

export interface EtagOptions extends Watching {
  /** 8 MiB by default. It is doubled until there are at most 10,000 parts, as AWS's tools do. */
  partSize?: number;
  /** A smaller blob gets its plain MD5. By default this is the part size. */
  multipartThreshold?: number;
}

/** The ETag that S3 gives an upload, without its quotes. It is what `abreast --etag` prints. */
export async function etag(blob: Blob | DiskFile, options: EtagOptions = {}): Promise<string> {
  checkBlob(blob, "the first argument");
  checkOptions(options, "partSize", "multipartThreshold");
  let { partSize = USUAL_PART_SIZE } = options;
  const { multipartThreshold = partSize } = options;
  checkPartSize(partSize, "partSize", 1024);
  checkPartSize(multipartThreshold, "multipartThreshold", 1024);
  const engine = await Engine.load("md5");
  if (blob.size < multipartThreshold)
    return encode<"hex">(await digestsOfParts(engine, blob, multipartThreshold, options), 16)[0];
  while (Math.ceil(blob.size / partSize) > MAX_S3_PARTS) partSize *= 2;
  const digests = await digestsOfParts(engine, blob, partSize, options);
  return `${encode<"hex">(engine.hash([digests]), 16)[0]}-${digests.length / 16}`;
}

export type FileResult<F, E extends Encoding = "hex"> =
  { file: F; digest: Digest<E>; error?: undefined } | { file: F; digest?: undefined; error: Error };

/** For each file in order, its digest or the reason why it cannot be read. */
export async function hashFiles<F extends Blob | DiskFile, E extends Encoding = "hex">(
  algorithm: string,
  files: Iterable<F>,
  options: Options<E> = {},
): Promise<FileResult<F, E>[]> {
  if (typeof files !== "object" || !files?.[Symbol.iterator])
    throw new TypeError("the files must be a list; for one file, write [file]");
  const all = [...files];
  all.forEach((file, index) => checkBlob(file, `file ${index}`));
  checkOptions(options, "encoding");
  const engine = await Engine.load(algorithm);
  const pace = new Pace(await totalSize(all, options.signal), options);
  const results = new Array<FileResult<F, E>>(all.length);
  await hashSources(engine, { count: all.length, at: (index) => all[index] }, pace, (index, found) => {
    const file = all[index];
    results[index] =
      found instanceof Error
        ? { file, error: found }
        : { file, digest: encode(new Uint8Array(found), found.length, options.encoding)[0] };
  });
  pace.end();
  return results;
}
