import { detached, type Document } from "../../reader/document.js";
import type { LoadedKind } from "../../generator/loader/document-kinds.js";
import { compareText } from "../../generator/model/names.js";
import { documentPath } from "../../openapi/place.js";
import type { SourceKind } from "../../openapi/source-schema.js";
import { splitApiVersion } from "../../schema/kind.js";
import { IS_BREAKING, type Change, type Verdict } from "./change.js";
import { compareKinds, lossySide } from "./compare-kinds.js";
import type { Side } from "./side.js";

type Named = Pick<SourceKind, "apiVersion" | "kind">;

const CLASSES = Object.keys(IS_BREAKING);
const LOSSY =
  "One side is OpenAPI v2, which lacks defaults, the enums of built-ins, and what is nullable or free-form in a CRD. Those are not compared.";

/** All the versions of a kind. */
export function familyOf({ apiVersion, kind }: Named): string {
  return detached(`${splitApiVersion(apiVersion).group} ${kind}`);
}

function idOf({ apiVersion, kind }: Named): string {
  return detached(`${apiVersion} ${kind}`);
}

/** Compares each kind as soon as both sides have shown it, in whatever order their documents come. */
export class Matcher {
  kinds = 0;
  readonly #before: Side;
  readonly #after: Side;
  readonly #changes: Change[] = [];
  readonly #families = new Map<Side, Set<string>>();
  #warn: ((message: string) => void) | undefined;

  constructor(before: Side, after: Side, onWarning: ((message: string) => void) | undefined) {
    [this.#before, this.#after, this.#warn] = [before, after, onWarning];
    this.#families.set(before, new Set()).set(after, new Set());
  }

  async add(side: Side, document: Document): Promise<void> {
    const other = this.#otherThan(side);
    for (const loaded of await side.kindsIn(document)) {
      if (!(await side.isFirst(loaded))) continue;
      this.#families.get(side)?.add(familyOf(loaded.kind));
      const id = idOf(loaded.kind);
      const holder = other.waiting.get(id);
      const partner = holder && (await other.kindsIn(holder)).find(({ kind }) => idOf(kind) === id);
      if (!partner) side.waiting.set(id, document);
      else {
        other.waiting.delete(id);
        if (side === this.#before) this.#compare(loaded, partner);
        else this.#compare(partner, loaded);
      }
    }
  }

  /** Every change, the kinds that only one side has included, by kind and then by weight. */
  finish(): Change[] {
    for (const side of [this.#before, this.#after]) {
      for (const [id, document] of side.waiting) {
        const [apiVersion = "", kind = ""] = id.split(" ");
        const isVersion = this.#families.get(this.#otherThan(side))?.has(familyOf({ apiVersion, kind }));
        const what = isVersion ? "version" : "kind";
        const verdict: Verdict =
          side === this.#before
            ? [`${what}-removed`, `the ${what} is no longer served.`]
            : [`${what}-added`, `the ${what} is new.`];
        this.#changes.push({ ...changeOf({ apiVersion, kind }, verdict, ""), file: document.ref.source.name });
      }
    }
    return this.#changes.sort(
      (a, b) =>
        compareText(splitApiVersion(a.apiVersion).group, splitApiVersion(b.apiVersion).group) ||
        compareText(a.kind, b.kind) ||
        compareText(a.apiVersion, b.apiVersion) ||
        CLASSES.indexOf(a.class) - CLASSES.indexOf(b.class) ||
        compareText(a.path, b.path),
    );
  }

  #compare(before: LoadedKind, after: LoadedKind): void {
    this.kinds++;
    if (before.kind === after.kind) return;
    if (lossySide(before.kind, after.kind)) {
      this.#warn?.(LOSSY);
      this.#warn = undefined;
    }
    const changes = compareKinds(before.kind, after.kind).map(({ verdict, path, place, removed }) => {
      const { document, base } = removed ? before : after;
      const position = place ? document.locate([...base, ...documentPath(place)]) : { file: document.ref.source.name };
      return { ...changeOf(after.kind, verdict, path), ...position };
    });
    for (const change of detached(changes)) this.#changes.push(change);
  }

  #otherThan(side: Side): Side {
    return side === this.#before ? this.#after : this.#before;
  }
}

function changeOf({ apiVersion, kind }: Named, [name, message]: Verdict, path: string): Change {
  return { class: name, breaking: IS_BREAKING[name], apiVersion, kind, path, message };
}
