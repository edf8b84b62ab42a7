// Runs a test program that was built for wasm32-wasip1. It sees only the public test files.

import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

const [args, { env }] = [process.argv.slice(2), process];
const wasi = new WASI({ version: "preview1", args, env, preopens: { [env.ABREAST_SHARED]: env.ABREAST_SHARED } });
// Debian's C library lacks these two. No thread can be started here, so nothing calls them.
const missing = { pthread_join: process.abort, pthread_detach: process.abort };
const { instance } = await WebAssembly.instantiate(readFileSync(args[0]), { ...wasi.getImportObject(), env: missing });
process.exitCode = wasi.start(instance);
