// The tarball that `npm pack` has made, installed in an empty folder.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const folder = mkdtempSync(join(tmpdir(), "abreast-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

const tarball = resolve(`abreast-${JSON.parse(readFileSync("package.json")).version}.tgz`);
writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
writeFileSync(join(folder, "library.js"), 'export * from "abreast";');
execFileSync("npm", ["install", "--offline", "--no-audit", "--silent", tarball], { cwd: folder });

/** Bytes that depend only on the seed. */
export function bytes(seed, length) {
  return new Uint8Array(length).map(() => (seed = (Math.imul(seed, 1664525) + 1013904223) | 0) >>> 24);
}
