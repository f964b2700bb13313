// IndexedDB, as promises. One record per project file.

/** `stamp` changes with every write, so a tab can tell that another has been there. */
export interface StoredFile {
  path: string;
  bytes: Uint8Array;
  stamp: string;
}

const VERSION = 1;
const FILES = "files";

function settled<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

export class Database {
  private constructor(private readonly connection: IDBDatabase) {}

  static async open(name: string): Promise<Database> {
    const request = indexedDB.open(name, VERSION);
    request.onupgradeneeded = () => request.result.createObjectStore(FILES, { keyPath: "path" });
    const connection = await settled(request);
    connection.onversionchange = () => connection.close();
    return new Database(connection);
  }

  all(): Promise<StoredFile[]> {
    return settled(this.connection.transaction(FILES).objectStore(FILES).getAll());
  }

  get(path: string): Promise<StoredFile | undefined> {
    return settled(this.connection.transaction(FILES).objectStore(FILES).get(path));
  }

  /**
   * In a private window, Chromium can go on counting a record that it refused, and then refuses even
   * a small one. It counts afresh after any commit, and a removal needs no room. No file has this path.
   */
  recount(): Promise<void> {
    return this.update([""], (path) => [path]);
  }

  /**
   * Reads `paths` and stores what `change` makes of each, all in one transaction. A record replaces
   * the one at its own path; a string removes that path.
   */
  update(
    paths: string[],
    change: (path: string, stored: StoredFile | undefined) => (StoredFile | string)[],
  ): Promise<void> {
    return new Promise((resolve, reject) => {
      const transaction = this.connection.transaction(FILES, "readwrite");
      const files = transaction.objectStore(FILES);
      transaction.oncomplete = () => resolve();
      transaction.onabort = () => reject(transaction.error);
      for (const path of paths) {
        const request = files.get(path);
        request.onsuccess = () => {
          try {
            for (const step of change(path, request.result)) {
              if (typeof step === "string") files.delete(step);
              else files.put(step);
            }
          } catch (fault) {
            reject(fault);
            transaction.abort();
          }
        };
      }
    });
  }
}
