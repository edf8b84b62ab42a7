import { etag, hashFiles, type Watching } from "../src/index.js";
import { USUAL_PART_SIZE } from "../src/files.js";
import { totalSize } from "../src/pace.js";
import { type Choice, chosen, dropped } from "./choices.js";

interface Row {
  path: string;
  result: string | Error;
}

/** More rows would make the page slow, and nobody reads them here. The list has them all. */
const MAX_ROWS = 500;
const LIST_NAMES: Record<string, string> = { blake2b: "B2SUMS", blake3: "B3SUMS", etag: "ETAGS" };

const element = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;
const algorithm = element<HTMLSelectElement>("algorithm");
const progress = element<HTMLProgressElement>("progress");
const [cancel, save] = ["cancel", "save"].map(element<HTMLButtonElement>);
const [status, rate, more] = ["status", "rate", "more"].map(element);

let gather: ((signal: AbortSignal) => Promise<Choice[]>) | undefined;
let running = new AbortController();

const count = (number: number, noun: string) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const amount = (bytes: number) => {
  const [unit, size] = bytes < 1e3 ? ["B", 1] : bytes < 1e6 ? ["kB", 1e3] : ["MB", 1e6];
  return `${(bytes / size).toLocaleString("en", { maximumFractionDigits: bytes < 10 * size ? 1 : 0 })} ${unit}`;
};

/** A line as `sha256sum` writes it. A name with a backslash or a line break is escaped, and the line says so. */
function line({ path, result }: Row): string {
  const name = path.replaceAll("\\", "\\\\").replaceAll("\n", "\\n").replaceAll("\r", "\\r");
  return `${name === path ? "" : "\\"}${result}  ${name === "-" ? "./-" : name}\n`;
}

/** Shows controls and invisible marks as codes, since they could make one name look like another. */
function visible(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);
}

async function digestsOf(
  name: string,
  files: File[],
  watching: Required<Watching>,
): Promise<(string | Error)[]> {
  if (name !== "etag")
    return (await hashFiles(name, files, watching)).map((result) => result.error ?? result.digest);
  // The ETag of a file of less than one part is its MD5, and such files can share the lanes.
  const total = await totalSize(files, watching.signal);
  let before = 0;
  const options = { ...watching, onProgress: (done: number) => watching.onProgress(before + done, total) };
  const small = await hashFiles(
    "md5",
    files.filter((file) => file.size < USUAL_PART_SIZE),
    options,
  );
  const results = new Map(small.map((result) => [result.file, result.error ?? result.digest]));
  before = small.reduce((sum, { file }) => sum + file.size, 0);
  for (const file of files.filter((file) => !results.has(file))) {
    results.set(file, await etag(file, options).catch((error: Error) => error));
    watching.signal.throwIfAborted();
    before += file.size;
  }
  return files.map((file) => results.get(file)!);
}

function show(name: string, rows: Row[]): void {
  const good = rows.filter(({ result }) => typeof result === "string");
  const failed = rows.filter(({ result }) => typeof result !== "string");
  for (const { path, result } of [...failed, ...good].slice(0, MAX_ROWS)) {
    const row = element<HTMLTableSectionElement>("rows").insertRow();
    row.insertCell().textContent = visible(path);
    row.insertCell().textContent = typeof result === "string" ? result : visible(result.message);
    row.classList.toggle("failed", typeof result !== "string");
  }
  element("results").hidden = rows.length === 0;
  more.textContent =
    rows.length > MAX_ROWS ? `These are the first ${MAX_ROWS}. The list has every digest.` : "";
  status.textContent = `Hashed ${count(good.length, "file")}.`;
  if (failed.length > 0)
    status.textContent += ` ${count(failed.length, "other")} failed, and the list lacks ${failed.length === 1 ? "it" : "them"}.`;
  status.classList.toggle("failed", failed.length > 0);

  save.hidden = good.length === 0;
  save.onclick = () => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(
      new Blob([good.map(line).join("")], { type: "application/octet-stream" }),
    );
    link.download = LIST_NAMES[name] ?? `${name.toUpperCase()}SUMS`;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  };
}

async function start(): Promise<void> {
  if (!gather) return;
  running.abort();
  const [{ signal }, name] = [(running = new AbortController()), algorithm.value];
  element("rows").replaceChildren();
  status.classList.remove("failed");
  element("job").hidden = cancel.hidden = false;
  save.hidden = element("results").hidden = true;
  [status.textContent, rate.textContent, more.textContent] = ["Hashing…", "", ""];
  progress.removeAttribute("value");
  try {
    const choices = (await gather(signal)).toSorted((a, b) => (a.path < b.path ? -1 : +(a.path > b.path)));
    const began = performance.now();
    const onProgress = (done: number, total: number) => {
      if (signal.aborted) return;
      progress.value = total > 0 ? done / total : 1;
      rate.textContent = `${amount(done)} of ${amount(total)}, at ${amount((1000 * done) / Math.max(1, performance.now() - began))}/s`;
    };
    // A list could not tell two files of one name apart.
    const files = choices.map(({ path, file }, at) =>
      path === choices[at - 1]?.path || path === choices[at + 1]?.path
        ? new Error("another file has the same name")
        : file,
    );
    const digests = (
      await digestsOf(
        name,
        files.filter((file) => file instanceof File),
        { onProgress, signal },
      )
    ).values();
    signal.throwIfAborted();
    show(
      name,
      files.map((file, at) => ({
        path: choices[at].path,
        result: file instanceof File ? digests.next().value! : file,
      })),
    );
  } catch (error) {
    if (signal !== running.signal) return;
    status.textContent = signal.aborted ? "Cancelled." : String(error);
    status.classList.toggle("failed", !signal.aborted);
    progress.value = 0;
  }
  if (document.activeElement === cancel) (save.hidden ? element("choose-files") : save).focus();
  cancel.hidden = true;
}

for (const id of ["files", "folder"]) {
  const input = element<HTMLInputElement>(id);
  element(`choose-${id}`).onclick = () => input.click();
  input.onchange = () => {
    const choices = chosen(input.files ?? []);
    // Otherwise choosing the same files again would be no change.
    input.value = "";
    gather = async () => choices;
    void start();
  };
}
element("unloaded").remove();
algorithm.onchange = start;
cancel.onclick = () => running.abort();
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  if (!event.dataTransfer?.types.includes("Files")) return;
  gather = dropped(event.dataTransfer);
  void start();
};
