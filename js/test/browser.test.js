import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";

import { build, createServer, preview } from "vite";

import { launch } from "../dist/tools/browser.js";
import { bytes, folder } from "./installed.js";

const browser = await launch(["--js-flags=--expose-gc"]);
after(() => browser.close());
const LOCAL = { host: "127.0.0.1", port: 0 };
const hex = (name, message) => createHash(name).update(message).digest("hex");

function write(name, content) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const serve = (root, outDir = ".") => preview({ root, build: { outDir }, preview: LOCAL, logLevel: "error" });

async function open(context, server, path = "") {
  const page = await browser.newPage();
  context.after(() => page.close().then(() => server.close()));
  page.on("pageerror", (error) => assert.fail(error));
  // The first listener asks Chromium to report file choosers, and a key press could overtake that request.
  page.on("filechooser", () => {});
  await page.goto(server.resolvedUrls.local[0] + path);
  return page;
}

test("a page and its worker, without a bundler and through Vite", async (context) => {
  const work =
    'const found = [await hashMany("md5", ["abc"]), await hashParts("sha256", new Blob(["x".repeat(50_000)]), 49_999)].join();';
  const expected = [hex("md5", "abc"), hex("sha256", "x".repeat(49_999)), hex("sha256", "x")].join();
  for (const [name, from] of [
    ["plain", "/node_modules/abreast/dist/src/index.js"],
    ["index", "abreast"],
  ]) {
    const start = `import { hashMany, hashParts } from "${from}"; (async () => { ${work}`;
    write(`${name}-worker.js`, `${start} postMessage(found); })();`);
    const worker = `new Worker(new URL("./${name}-worker.js", import.meta.url), { type: "module" })`;
    write(
      `${name}.html`,
      `<script type="module">${start} ${worker}.onmessage = ({ data }) => (window.both = [found, data]); })();</script>`,
    );
  }
  await build({ root: folder, logLevel: "error" });
  const develop = async () =>
    (await createServer({ root: folder, server: LOCAL, logLevel: "error" })).listen();
  for (const [start, path] of [
    [() => serve(folder), "plain.html"],
    [() => serve(folder, "dist")],
    [develop],
  ]) {
    const page = await open(context, await start(), path);
    assert.deepEqual(await (await page.waitForFunction("window.both")).jsonValue(), [expected, expected]);
  }
});

test("MD5 takes a download of under 50 KB", async (context) => {
  write("empty.html", "");
  const [page, bodies] = [await open(context, await serve(folder), "empty.html"), []];
  page.on("response", (response) => response.url().endsWith(".js") && bodies.push(response.body()));
  await page.evaluate(
    'import("/node_modules/abreast/dist/src/index.js").then(({ etag }) => etag(new Blob([])))',
  );
  const size = (await Promise.all(bodies)).reduce((sum, body) => sum + gzipSync(body).length, 0);
  assert(10_000 < size && size < 50_000, `${size} bytes`);
});

async function savedList(page) {
  await page.locator("#save").focus();
  const [download] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Enter")]);
  await download.saveAs(join(folder, download.suggestedFilename()));
  return download.suggestedFilename();
}

test("the page's list of a dropped folder passes sha256sum", async (context) => {
  const names = ["<img src=x onerror=alert(1)>", "two\nlines", "deep/er/é ", "a\u202egpj.exe", "empty"];
  names.forEach((name, index) =>
    write(`dropped/${name}`, bytes(index, name === "empty" ? 0 : 600_000 * index + 1)),
  );
  for (let index = 0; index < 150; index++) write(`dropped/many/${index}`, `${index}`);
  mkdirSync(Buffer.from(`${folder}/dropped/caf\xe9`, "latin1"));
  const page = await open(context, await serve("."));
  const [session, data] = [
    await page.context().newCDPSession(page),
    { items: [], files: [join(folder, "dropped")], dragOperationsMask: 1 },
  ];
  for (const type of ["dragEnter", "dragOver", "drop"])
    await session.send("Input.dispatchDragEvent", { type, x: 300, y: 300, data });
  await page.getByText("Hashed 155 files. 1 other failed").waitFor();
  assert.deepEqual((await page.locator("td:first-child").allTextContents()).slice(1, 3), [
    `dropped/${names[0]}`,
    "dropped/a\\u{202e}gpj.exe",
  ]);
  const verdicts = execFileSync("sha256sum", ["--strict", "-c", await savedList(page)], {
    cwd: folder,
    encoding: "utf8",
  });
  assert.equal(verdicts.match(/: OK$/gm).length, 155);
});

test("the page works by keyboard, shows ETags, cancels, and leaves out a lost file", async (context) => {
  const large = bytes(1, 9 << 20);
  const paths = [write("back\\slash", large), write("lost", "x")];
  const page = await open(context, await serve("."));
  await page.keyboard.press("Tab");
  await page.keyboard.press("End");
  await page.keyboard.press("Tab");
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.keyboard.press("Space")]);
  await chooser.setFiles(paths);
  const parts = [large.subarray(0, 8 << 20), large.subarray(8 << 20)].map((part) => hex("md5", part));
  await page.getByText(`${hex("md5", Buffer.from(parts.join(""), "hex"))}-2`).waitFor();

  rmSync(paths[1]);
  await page.selectOption("select", "md5");
  await page.getByText("Hashed 1 file. 1 other failed").waitFor();
  execFileSync("md5sum", ["--strict", "-c", await savedList(page)], { cwd: folder });

  execFileSync("truncate", ["-s", "20G", write("huge", "")]);
  await page.setInputFiles("#files", join(folder, "huge"));
  await page.getByText(/of 21,475 MB, at/).waitFor();
  await page.click("#cancel");
  await page.getByText("Cancelled.").waitFor();
  assert(await page.locator("#save").isHidden());
});

test("neither many files nor many parts are touched in one go", async (context) => {
  const page = await open(context, await serve("."));
  const most = await page.evaluate(async () => {
    const { hashFiles, hashParts } = await import("/dist/src/index.js");
    let [calls, most] = [0, 0];
    const timer = setInterval(() => (calls = 0));
    // These stand for files on the disk, where each first question blocks.
    const block = () => {
      most = Math.max(most, ++calls);
      for (const end = performance.now() + 0.2; performance.now() < end;);
    };
    class Slow extends Blob {
      get size() {
        this.known ??= (block(), true);
        return super.size;
      }
      slice(...range) {
        return (block(), super.slice(...range));
      }
    }
    await hashFiles(
      "md5",
      Array.from({ length: 2000 }, () => new Slow(["x"])),
    );
    await hashParts("md5", new Slow([new Uint8Array(2000)]), 1);
    clearInterval(timer);
    return most;
  });
  assert(most < 500, `${most} calls without a pause`);
});

test("collecting garbage during a read does not stall it", { timeout: 120_000 }, async (context) => {
  const content = new Uint8Array(4 << 20).fill(7);
  const page = await open(context, await serve("."));
  await page.setContent("<input type=file>");
  await page.setInputFiles("input", write("parts", content));
  const found = await page.evaluate(async () => {
    const { hashParts } = await import("/dist/src/index.js");
    setInterval(() => globalThis.gc());
    return hashParts("ripemd160", globalThis.document.querySelector("input").files[0], 1 << 19);
  });
  assert.deepEqual(found, Array(8).fill(hex("ripemd160", content.subarray(0, 1 << 19))));
});

test("the page takes 10,000 files", async (context) => {
  for (let index = 0; index < 10_000; index++) write(`tree/${index % 50}/a\\${index}`, `${index}`);
  const page = await open(context, await serve("."));
  await page.setInputFiles("#folder", join(folder, "tree"), { timeout: 120_000 });
  await page.getByText("Hashed 10,000 files.").waitFor({ timeout: 120_000 });
  assert.equal(await page.locator("tbody tr").count(), 500);
  execFileSync("sha256sum", ["--strict", "--quiet", "-c", await savedList(page)], { cwd: folder });
});
