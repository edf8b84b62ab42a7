import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { createHash as reference } from "node:crypto";
import { openAsBlob, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import * as hashWasm from "hash-wasm";

import { bytes, folder } from "./installed.js";

const { createHash, etag, hashFiles, hashMany, hashPacked, hashParts, openFile } = await import(
  join(folder, "library.js")
);
const DATA = bytes(1, 10 << 20);
const openssl = (name) => (message) => reference(name).update(message).digest("hex");
const md5 = openssl("md5");
const ORACLES = {
  ...Object.fromEntries(
    "md5 SHA-1 sha256 sha384 sha512-256 sha3-256 ripemd160".split(" ").map((name) => [name, openssl(name)]),
  ),
  blake2s: openssl("blake2s256"),
  "blake2b-256": (message) => hashWasm.blake2b(message, 256),
  blake3: (message) => hashWasm.blake3(message),
  keccak256: (message) => hashWasm.keccak(message, 256),
  whirlpool: (message) => hashWasm.whirlpool(message),
};
const needsCommand = { skip: !process.env.ABREAST && "ABREAST names no command" };

function run(script, ...flags) {
  return spawnSync(process.execPath, [...flags, "--input-type=module", "-e", script], {
    cwd: folder,
    encoding: "utf8",
  });
}

for (const [name, oracle] of Object.entries(ORACLES)) {
  test(`every call gives the digests of ${name}`, async () => {
    const lengths = [...Array(300).keys(), 2047, 2048, 70_000, 131_072, 524_288, 524_289, 0, 1_700_000];
    const messages = lengths.map((length, at) => DATA.subarray(at, at + length));
    const expected = await Promise.all(messages.map(oracle));
    assert.deepEqual(await hashMany(name, messages), expected);
    assert.deepEqual(await hashMany(name, messages.slice(-1)), expected.slice(-1));
    const files = await hashFiles(
      name,
      messages.map((message) => new Blob([message])),
    );
    assert.deepEqual(
      files.map(({ digest }) => digest),
      expected,
    );

    let end = 3;
    const offsets = [end, ...lengths.map((length) => (end += length))];
    const packed = await hashPacked(name, Buffer.concat([Buffer.from("---"), ...messages]), offsets);
    assert.equal(Buffer.from(packed).toString("hex"), expected.join(""));

    const parts = Array.from({ length: 15 }, (_, index) =>
      DATA.subarray(index * 700_001, (index + 1) * 700_001),
    );
    assert.deepEqual(await hashParts(name, new Blob([DATA]), 700_001), await Promise.all(parts.map(oracle)));

    let hash = await createHash(name);
    for (const message of messages.slice(295)) hash = await createHash(name, hash.update(message).save());
    const whole = Buffer.concat(messages.slice(295));
    assert.deepEqual([hash.digest(), hash.position], [await oracle(whole), whole.length]);
  });
}

test("text, encodings and many short messages", async () => {
  const words = [...Array.from({ length: 5000 }, (_, index) => `é😀${index}`), "€".repeat(200_000), "\ud800"];
  assert.deepEqual(await hashMany("md5", new Set(words)), words.map(md5));
  assert.deepEqual(await hashMany("md5", ["abc"], { encoding: "base64" }), ["kAFQmDzST7DWlj99KOF/cg=="]);
  assert.deepEqual(await hashMany("md5", ["abc"], { encoding: "bytes" }), [
    await hashPacked("md5", Buffer.from("abc"), 3),
  ]);
  assert.deepEqual([await hashMany("md5", []), await hashParts("md5", new Blob([]), 5)], [[], []]);
});

test("an ETag is the command's", needsCommand, async () => {
  const path = join(folder, "object");
  for (const [length, partSize, multipartThreshold] of [
    [0],
    [(8 << 20) - 1],
    [8 << 20],
    [9 << 20],
    [10_240_001, 1024],
    [5000, 1024, 8192],
    [5000, 8192, 1024],
  ]) {
    writeFileSync(path, DATA.subarray(0, length));
    const flags = [
      partSize ? `--etag=${partSize}` : "--etag",
      ...(multipartThreshold ? [`--multipart-threshold=${multipartThreshold}`] : []),
    ];
    const printed = execFileSync(process.env.ABREAST, [...flags, path], { encoding: "utf8", stdio: "pipe" });
    assert.equal(await etag(await openAsBlob(path), { partSize, multipartThreshold }), printed.split(" ")[0]);
  }
});

test("a file that is gone or has changed gets an error, and the others their digests", async () => {
  const paths = ["kept", "gone", "changed"].map((name) => join(folder, name));
  paths.forEach((path) => writeFileSync(path, DATA));
  const files = await Promise.all(paths.map((path) => openAsBlob(path)));
  rmSync(paths[1]);
  truncateSync(paths[2], 10);
  const results = await hashFiles("md5", files);
  assert.deepEqual(
    results.map(({ digest }) => digest),
    [md5(DATA), undefined, undefined],
  );
  assert.match(results[1].error.message, /cannot be read/);
  await assert.rejects(etag(files[2]), /cannot be read/);
});

test("a file by its path", async () => {
  const path = join(folder, "by path");
  writeFileSync(path, DATA);
  const [file, descriptors] = [await openFile(path), () => readdirSync("/dev/fd").length];
  const before = descriptors();
  assert.deepEqual(
    await hashParts("sha1", file, 700_001),
    await hashParts("sha1", new Blob([DATA]), 700_001),
  );
  assert.equal((await hashFiles("md5", [file, file]))[1].digest, md5(DATA));
  writeFileSync(path, DATA.subarray(1));
  await assert.rejects(hashParts("md5", file, 700_001), /by path cannot be read: it has changed/);
  await assert.rejects(openFile(folder), /not a regular file/);
  assert.equal(descriptors(), before);
});

test("a file of over 4 GiB is never taken for its start", async () => {
  const path = join(folder, "large");
  writeFileSync(path, "abc");
  truncateSync(path, 2 ** 32 + 3);
  const blob = await openAsBlob(path);
  if (blob.size === 3) {
    await assert.rejects(hashParts("md5", blob, 1), /use abreast's openFile/);
    assert.match((await hashFiles("md5", [blob]))[0].error.message, /4 GiB/);
  }
  const { stdout } = run(`const { hashParts, openFile } = await import("abreast");
    let most = 0;
    const onProgress = () => (most = Math.max(most, process.memoryUsage.rss()));
    const parts = await hashParts("md5", await openFile("large"), 1 << 23, { onProgress });
    console.log(parts.length, parts[512], most < 100e6)`);
  assert.equal(stdout, `513 ${md5(new Uint8Array(3))} true\n`);
});

test("wrong arguments are named", async () => {
  const blob = new Blob(["abc"]);
  for (const [call, message] of [
    [() => hashMany("sha257", []), /unknown algorithm "sha257"; the algorithms are md5,/],
    [() => hashMany("blake2s-512", []), /1 to 32 bytes/],
    [() => hashMany(["abc"]), /must be a list/],
    [() => hashMany("md5", "abc"), /must be a list/],
    [() => hashMany("md5", DATA), /must be a list/],
    [() => hashMany("md5", ["a", 7]), /message 1 must be/],
    [() => hashMany("md5", new Array(2)), /message 0 must be/],
    [() => hashMany("md5", [new Uint16Array(1)]), /not Uint16Array/],
    [() => hashMany("md5", [], { encoding: "utf8" }), /the encoding/],
    [() => hashPacked("md5", DATA, 7), /do not divide/],
    [() => hashPacked("md5", DATA, [0, 5, 4]), /offset 2/],
    [() => hashParts("md5", blob, 0.5), /part size/],
    [() => hashParts("md5", "a.txt", 5), /must be a Blob/],
    [() => hashParts("md5", new Blob([DATA]), 1), /the most is/],
    [() => hashParts("md5", blob, 5, "base64"), /must be an object/],
    [() => hashPacked("md5", DATA, 1, { encoding: "hex" }), /no option 'encoding'/],
    [() => etag(blob, { partSize: 8 }), /from 1024 up/],
    [() => etag(blob, { signal: new AbortController() }), /an AbortSignal/],
    [async () => (await createHash("md5")).update("ff", "hex"), /no encoding/],
    [() => etag(blob, 5 << 20), /must be an object/],
    [() => hashFiles("md5", blob), /must be a list/],
    [() => createHash("md5", undefined), /the state/],
    [() => createHash("md5", new Uint8Array()), /saved state is damaged/],
    [async () => createHash("md5", (await createHash("sha1")).save()), /not one of md5/],
  ]) {
    await assert.rejects(call, message);
  }
  assert.match(
    run('await (await import("abreast")).hashMany("md5", [])', "--jitless").stderr,
    /needs WebAssembly with SIMD/,
  );
});

test("a long call reports, lets other work run, and can be stopped", async () => {
  const [messages, reports] = [Array(600).fill(DATA.subarray(0, 500_000)), []];
  let ticks = 0;
  const timer = setInterval(() => ticks++, 1);
  await hashMany("sha512", messages, { onProgress: (...report) => reports.push(report) });
  clearInterval(timer);
  assert(
    ticks > 1 && reports.length > 1 && reports.every(([done], at) => at === 0 || done >= reports[at - 1][0]),
  );
  assert.deepEqual(reports.at(-1), [3e8, 3e8]);

  const [control, seen] = [new AbortController(), []];
  const onProgress = (done) => (seen.push(done), control.abort());
  await assert.rejects(hashMany("sha512", messages, { signal: control.signal, onProgress }), {
    name: "AbortError",
  });
  assert(seen.length === 1 && seen[0] < 3e8, `it went on to ${seen.at(-1)}`);
  await assert.rejects(etag(new Blob([]), { signal: control.signal }), { name: "AbortError" });
});

test("the manual's examples run", () => {
  writeFileSync(join(folder, "backup.tar"), DATA);
  for (const page of ["../README.md", "../docs/javascript.md"]) {
    const examples = [...readFileSync(page, "utf8").matchAll(/^```js\n([^]*?)^```/gm)];
    assert(examples.length > 0);
    for (const [, example] of examples) assert.equal(run(example).stderr, "");
  }
});
