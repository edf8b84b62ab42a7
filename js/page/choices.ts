// The files that the user has chosen or dropped, with the names that a list gives them.

export interface Choice {
  path: string;
  /** The reason instead, if a file or a folder could not be opened. */
  file: File | Error;
}

export function chosen(files: Iterable<File>): Choice[] {
  // The relative path has a slash for each backslash in the name.
  const path = ({ webkitRelativePath: relative, name }: File) => relative.slice(0, -name.length) + name;
  return [...files].map((file) => ({ path: path(file), file }));
}

async function walk(entry: FileSystemEntry, found: Choice[], signal: AbortSignal): Promise<void> {
  const path = entry.fullPath.slice(1);
  // Chromium gives such an entry no name, and opening it would open its parent again.
  if (entry.name === "")
    return void found.push({ path: `${path}?`, file: new Error("its name is not UTF-8") });
  try {
    if (entry.isFile) {
      found.push({
        path,
        file: await new Promise<File>((...settle) => (entry as FileSystemFileEntry).file(...settle)),
      });
      return;
    }
    // A reader gives a folder's entries a hundred at a time, and then none.
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    while (!signal.aborted) {
      const children = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
      if (children.length === 0) break;
      await Promise.all(children.filter(({ isFile }) => isFile).map((file) => walk(file, found, signal)));
      for (const folder of children.filter(({ isFile }) => !isFile)) await walk(folder, found, signal);
    }
  } catch (cause) {
    found.push({ path, file: new Error(`it cannot be opened (${(cause as Error).name})`) });
  }
}

/** The browser forgets the items when the event has been handled, so they are taken at once. */
export function dropped(transfer: DataTransfer): (signal: AbortSignal) => Promise<Choice[]> {
  const items = [...transfer.items].map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
  return async (signal) => {
    const found = chosen(items.filter((item) => item instanceof File));
    for (const item of items) if (item && !(item instanceof File)) await walk(item, found, signal);
    return found;
  };
}
