// Builds the WebAssembly modules, and writes each as JavaScript beside the compiled sources. They are
// compressed first, as a server would compress their base64 only half as well.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";

const TARGET = "wasm32-unknown-unknown";
// The messages of panics would otherwise name the folders of whoever built the package.
const flags = [
  "-Ctarget-feature=+simd128",
  "-Clink-arg=--compress-relocations",
  `--remap-path-prefix=${homedir()}=`,
  `--remap-path-prefix=${resolve("..")}=`,
];
execFileSync(
  "cargo",
  ["build", "--quiet", "--release", "--locked", "--examples", "--target", TARGET, "--target-dir", "target"],
  {
    cwd: "native",
    env: { ...process.env, CARGO_ENCODED_RUSTFLAGS: flags.join("\x1f") },
    stdio: "inherit",
  },
);
mkdirSync("dist/src/wasm", { recursive: true });
for (const name of ["md5", "all"]) {
  const base64 = gzipSync(readFileSync(`native/target/${TARGET}/release/examples/${name}.wasm`), {
    level: 9,
  }).toString("base64");
  writeFileSync(`dist/src/wasm/${name}.js`, `export default "${base64}";\n`);
}
