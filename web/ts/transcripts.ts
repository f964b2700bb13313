// Transcripts that a person picks or drops. They go straight into the project's memory, outside
// what is stored, without a copy in the page's wasm.

const TRANSCRIPT = /\.(jsonl|ndjson|json|zst)$|^\.project_root$/i;
const MAX_MIB = 256;

type Found = [path: string, file: File];

async function inEntry(entry: FileSystemEntry): Promise<Found[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject),
    );
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Found[] = [];
  // A folder is listed in batches, and an empty one ends it.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (batch.length === 0) return found;
    found.push(...(await Promise.all(batch.map(inEntry))).flat());
  }
}

/** An event's files must be taken before its handler returns, so nothing here waits first. */
function inEvent(event: Event): Promise<Found[]>[] {
  const single = async (file: File | null): Promise<Found[]> =>
    file ? [[file.webkitRelativePath || file.name, file]] : [];
  if (event instanceof DragEvent) {
    return Array.from(event.dataTransfer?.items ?? [], (item) => {
      const entry = item.webkitGetAsEntry();
      return entry ? inEntry(entry) : single(item.getAsFile());
    });
  }
  const input = event.target as HTMLInputElement;
  const found = Array.from(input.files ?? [], single);
  input.value = "";
  return found;
}

/** Passes on each transcript of a drop or of a file input. Gives a sentence for each file it cannot. */
export async function takeTranscripts(
  event: Event,
  write: (path: string, bytes: Uint8Array) => void,
): Promise<string> {
  const faults: string[] = [];
  const unreadable = (name: string) => {
    faults.push(`${name} could not be read.`);
    return [];
  };
  for (const pending of inEvent(event)) {
    for (const [path, file] of await pending.catch(() => unreadable("A folder"))) {
      if (file.name.endsWith(".db")) {
        faults.push(
          `${path} is a database. Use the command line, or the files that \`opencode export\` writes.`,
        );
      } else if (path.includes("/") && !TRANSCRIPT.test(file.name)) {
        // A client's folder holds much else.
      } else if (file.size > MAX_MIB * 2 ** 20) {
        faults.push(`${path} is over the ${MAX_MIB} MiB that a page reads. Use the command line for it.`);
      } else {
        // A file that was picked by itself is meant, whatever its name.
        const name = TRANSCRIPT.test(file.name) ? path : `${path}.jsonl`;
        await file.arrayBuffer().then(
          (bytes) => write(name, new Uint8Array(bytes)),
          () => unreadable(path),
        );
      }
    }
  }
  return faults.join(" ");
}
