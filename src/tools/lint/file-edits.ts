import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { digest } from "../../generator/loader/digest.js";
import type { Document } from "../../generator/loader/document.js";
import { encodingOf, toUtf8 } from "../../generator/loader/encoding.js";
import { guardFile } from "../../generator/loader/input-error.js";
import type { Insertion } from "./mark-lists.js";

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

  add({ ref, byteOffset: start, bytes }: Document, insertions: readonly Insertion[]): void {
    const { name, path = name } = ref.source;
    const real = guard(name, () => fs.realpathSync(path));
    const file = this.#files.get(real) ?? { name, edits: new Map<number, DocumentEdit>() };
    this.#files.set(real, file);
    file.edits.set(start, { start, length: bytes.length, digest: digest(bytes), insertions });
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

/** Splices the file's own bytes, so its encoding and its byte-order mark stay. */
function edited(bytes: Buffer, name: string, edits: readonly DocumentEdit[]): Buffer {
  const [encoding, utf8] = [encodingOf(bytes), toUtf8(bytes, name)];
  const encode = (text: string): Buffer => {
    const encoded = Buffer.from(text, encoding === "utf8" ? "utf8" : "utf16le");
    return encoding === "utf16be" ? encoded.swap16() : encoded;
  };
  const mark = encode("\ufeff");
  const parts: Buffer[] = [];
  let position = bytes.subarray(0, mark.length).equals(mark) ? mark.length : 0;
  let [copied, passed] = [0, 0];
  for (const { start, length, digest: expected, insertions } of edits) {
    const document = utf8.subarray(start, start + length);
    if (digest(document) !== expected) throw new Error("it changed while it was being read");
    const text = document.toString();
    position += encode(utf8.toString("utf8", passed, start)).length;
    let offset = 0;
    for (const insertion of insertions) {
      position += encode(text.slice(offset, insertion.offset)).length;
      parts.push(bytes.subarray(copied, position), encode(insertion.text));
      [copied, offset] = [position, insertion.offset];
    }
    position += encode(text.slice(offset)).length;
    passed = start + length;
  }
  return Buffer.concat([...parts, bytes.subarray(copied)]);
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
