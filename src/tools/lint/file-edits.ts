import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { digest } from "../../reader/digest.js";
import { withLineFeeds, type Document } from "../../reader/document.js";
import { guardFile } from "../../reader/input-error.js";
import { utf8Of } from "../../reader/source.js";
import { inOrder, insert, type Insertion } from "./mark-lists.js";

const utf16 = (text: string): Buffer => Buffer.from(text, "utf16le");
const ENCODERS = [(text: string) => Buffer.from(text), utf16, (text: string) => utf16(text).swap16()];

/** The insertions into one document, with what it takes to know that document again. */
interface DocumentEdit {
  readonly start: number;
  readonly length: number;
  readonly digest: string;
  readonly insertions: readonly Insertion[];
}

/** Gathers insertions, and then rewrites their files. Each file is either as it was or wholly fixed. */
export class FileEdits {
  /** By real path, so that a link stays a link and a file with two names is fixed once. */
  readonly #files = new Map<string, { name: string; edits: Map<number, DocumentEdit> }>();

  add({ ref, start, bytes }: Document, insertions: readonly Insertion[]): void {
    const { name, path = name } = ref.source;
    const real = guard(name, () => fs.realpathSync(path));
    const file = this.#files.get(real) ?? { name, edits: new Map<number, DocumentEdit>() };
    this.#files.set(real, file);
    // Two targets may read one document, and choose different kinds or paths in it.
    const both = [...(file.edits.get(start)?.insertions ?? []), ...insertions];
    file.edits.set(start, { start, length: bytes.length, digest: digest(bytes), insertions: both });
  }

  /** Every new file is written in full beside its old one before the first takes its place. */
  commit(): void {
    const staged: { name: string; path: string; temporary: string }[] = [];
    try {
      for (const [path, { name, edits }] of this.#files) {
        const temporary = join(dirname(path), `.${basename(path).slice(0, 50)}.${randomBytes(4).toString("hex")}.tmp`);
        staged.push({ name, path, temporary });
        guard(name, () => writeLike(path, temporary, edited(fs.readFileSync(path), name, [...edits.values()])));
      }
      for (const { name, path, temporary } of staged) guard(name, () => fs.renameSync(temporary, path));
    } finally {
      for (const { temporary } of staged) if (fs.existsSync(temporary)) fs.rmSync(temporary);
    }
  }
}

/** The file keeps its encoding, its byte-order mark and its line ends. */
function edited(bytes: Buffer, name: string, edits: readonly DocumentEdit[]): Buffer {
  const utf8 = utf8Of(bytes, name);
  const text = utf8.toString();
  const lineEnd = text.includes("\r") && !text.includes("\n") ? "\r" : "\n";
  let [fixed, done] = ["", 0];
  for (const { start, length, digest: expected, insertions } of edits.toSorted((a, b) => a.start - b.start)) {
    const document = utf8.subarray(start, start + length);
    if (digest(withLineFeeds(document)) !== expected) throw new Error("it changed while it was being read");
    const own = inOrder(insertions).map((each) => ({ ...each, text: each.text.replaceAll("\n", lineEnd) }));
    fixed += utf8.toString("utf8", done, start) + insert(document.toString(), own);
    done = start + length;
  }
  fixed += utf8.toString("utf8", done);
  for (const encode of ENCODERS) {
    const mark = ["", "\ufeff"].find((each) => encode(each + text).equals(bytes));
    if (mark !== undefined) return encode(mark + fixed);
  }
  throw new Error("its encoding cannot be kept");
}

/** Writes a new file with the mode and the owner of `model`. */
function writeLike(model: string, path: string, content: Buffer): void {
  const { mode, uid, gid } = fs.statSync(model);
  // A rename would replace even a file that is read-only, and root has access to any.
  if ((mode & 0o222) === 0) throw new Error("it is read-only");
  fs.accessSync(model, fs.constants.W_OK);
  const file = fs.openSync(path, "wx", 0o600);
  try {
    fs.writeFileSync(file, content);
    try {
      fs.fchownSync(file, uid, gid);
    } catch {
      // Only root may give a file away.
    }
    fs.fchmodSync(file, mode & 0o7777);
    fs.fsyncSync(file);
  } finally {
    fs.closeSync(file);
  }
}

function guard<Result>(file: string, step: () => Result): Result {
  return guardFile(file, "cannot be fixed", step);
}
