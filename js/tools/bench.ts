// Runs the races in Node and in Chromium, and writes their table into `docs/performance.md`.

import { randomBytes } from "node:crypto";
import { mkdtempSync, openAsBlob, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";

import { createServer } from "vite";

import { openFile } from "../src/index.js";
import { launch } from "./browser.js";
import { raceAll, type Row } from "./race.js";

if (availableParallelism() > 1) throw new Error("pin this to one core: taskset -c 1 npm run bench");
const folder = mkdtempSync(join(tmpdir(), "abreast-"));
const path = join(folder, "large");
writeFileSync(path, randomBytes(96 << 20));
const inNode = await raceAll(await openAsBlob(path), await openFile(path));

const optimizeDeps = { include: ["hash-wasm", "spark-md5"] };
const server = await (
  await createServer({ logLevel: "error", optimizeDeps, server: { host: "127.0.0.1" } })
).listen();
const browser = await launch();
const page = await browser.newPage();
await page.goto(`${server.resolvedUrls?.local[0]}package.json`);
await page.setContent("<input type=file>");
await page.setInputFiles("input", path);
const inChromium = await page.evaluate<Row[]>(
  "import('/dist/tools/race.js').then(({ raceAll }) => raceAll(document.querySelector('input').files[0]))",
);
await Promise.all([browser.close(), server.close()]);
rmSync(folder, { recursive: true });

const cell = ({ gigabytesPerSecond, ratios }: Row) =>
  [
    `${gigabytesPerSecond.toFixed(2)} GB/s`,
    ...Object.entries(ratios).map(([name, ratio]) => `${ratio.toFixed(2)}x ${name}`),
  ].join(", ");
const table = [
  `| work | Node ${process.versions.node} | Chromium ${browser.version().split(".")[0]} |\n|---|---|---|`,
  ...inNode.map((row, index) => `| ${row.work} | ${cell(row)} | ${cell(inChromium[index])} |`),
  `\n${cpus()[0].model}.`,
].join("\n");
console.log(table);
const manual = "../docs/performance.md";
writeFileSync(
  manual,
  readFileSync(manual, "utf8").replace(/(<!-- begin javascript -->\n)[^]*?(<!-- end)/, `$1${table}\n$2`),
);
