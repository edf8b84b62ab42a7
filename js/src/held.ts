const readers = new Set<object>();

/**
 * Waits for a read from a blob's stream. Chromium's garbage collector takes a stream that only its
 * waiting caller refers to, and the read then never ends. So the reader is held here meanwhile.
 */
export async function held<T>(reader: object, read: Promise<T>): Promise<T> {
  readers.add(reader);
  try {
    return await read;
  } finally {
    readers.delete(reader);
  }
}
