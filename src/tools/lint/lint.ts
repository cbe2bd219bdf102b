import { statSync } from "node:fs";
import { detached, Document } from "../../reader/document.js";
import type { LintSettings } from "../../generator/config/options.js";
import { kindsIn } from "../../generator/loader/document-kinds.js";
import { collect, InputError } from "../../reader/input-error.js";
import { Load, type LoadOptions } from "../../generator/loader/load.js";
import type { Source } from "../../reader/source.js";
import { valueAt } from "../../openapi/place.js";
import { FileEdits } from "./file-edits.js";
import { isFixable, type Finding, type Site } from "./finding.js";
import { lintKind } from "./lint-kind.js";
import { insert, markLists } from "./mark-lists.js";
import { turnedOff, type IsOff } from "./settings.js";

const SHARED_TEXT = "a YAML anchor or merge key shares its text with a place that the markers would not suit";

export interface LintOptions extends LoadOptions {
  readonly fix?: boolean | undefined;
  readonly lint?: LintSettings | undefined;
}

/** After a fix, positions are those of the new text. */
export interface LintResult {
  /** How many custom kinds were checked, counting each version. */
  readonly kinds: number;
  readonly findings: readonly Finding[];
  readonly fixed: readonly Finding[];
}

/**
 * Checks each CRD by itself, so two copies of one may differ. Each argument is one target of a config. Bad input in any of
 * them is thrown before any file is written.
 */
export async function lint(...targets: LintOptions[]): Promise<LintResult> {
  const edits = new FileEdits();
  const runs = targets.map((options) => new Lint(options, edits));
  for (const run of runs) {
    for await (const document of run.load.documents()) await collect(run.load.problems, () => run.check(document));
    run.load.finish();
  }
  const kinds = runs.reduce((sum, run) => sum + run.kinds, 0);
  if (kinds === 0) throw new InputError("Nothing to lint: there are only built-in kinds, and lint checks CRDs.");
  edits.commit();
  return { kinds, findings: merged(runs.map((run) => run.findings)), fixed: merged(runs.map((run) => run.fixed)) };
}

/** Targets may share a source. */
function merged(lists: readonly Finding[][]): Finding[] {
  const all = lists.flat();
  const keyOf = ({ file, apiVersion, kind, path, rule, message }: Finding): string =>
    JSON.stringify([file, apiVersion, kind, path, rule, message]);
  return lists.length > 1 ? [...new Map(all.map((finding) => [keyOf(finding), finding])).values()] : all;
}

class Lint {
  readonly load: Load;
  readonly findings: Finding[] = [];
  readonly fixed: Finding[] = [];
  kinds = 0;
  readonly #edits: FileEdits;
  readonly #fix: boolean;
  readonly #isOff: IsOff;
  /** How many lines the fixes so far have added to each source. */
  readonly #added = new Map<Source, number>();

  constructor(options: LintOptions, edits: FileEdits) {
    this.load = new Load(options);
    this.#edits = edits;
    this.#fix = options.fix === true;
    this.#isOff = turnedOff(options.lint ?? {});
  }

  check(document: Document): void {
    const { kinds, sites } = this.#sitesIn(document);
    this.kinds += kinds;
    if (this.#fix && kinds > 0) this.#fixSites(document, sites);
    else addFindings(this.findings, document, sites, 0);
  }

  #fixSites(document: Document, sites: readonly Site[]): void {
    const { source } = document.ref;
    if (source.path === undefined || !statSync(source.path, { throwIfNoEntry: false })?.isFile()) {
      throw new InputError([{ file: source.name, message: "--fix rewrites files, and this is none. Save it first." }]);
    }
    const added = this.#added.get(source) ?? 0;
    const fixable = sites.filter(isFixable);
    if (fixable.length === 0) return addFindings(this.findings, document, sites, added);
    const { insertions, sites: cured } = markLists(document, document.parse(), fixable);
    if (insertions.length > 0) this.#edits.add(document, insertions);
    const newLines = insertions.reduce((sum, { text }) => sum + text.split("\n").length - 1, 0);
    this.#added.set(source, added + newLines);

    // A fix also cures the defaults inside its list, so what remains is read from the new text.
    const after = new Document(document.ref, insert(document.text, insertions));
    const left = this.#sitesIn(after).sites.map((site) => (isFixable(site) ? { ...site, reason: SHARED_TEXT } : site));
    const shift = (document.locate(0).line ?? 1) - 1 + added;
    addFindings(this.fixed, after, cured, shift);
    addFindings(this.findings, after, left, shift);
  }

  #sitesIn(document: Document): { kinds: number; sites: Site[] } {
    if (!document.ref.source.live) document.keepPositions();
    const customs = kindsIn(document, this.load.selects).filter(({ kind }) => kind.custom);
    const sites = customs.flatMap(({ kind, base }) =>
      lintKind(kind, this.#isOff)
        // Crossplane adds fields of its own to an XRD's.
        .filter(({ at }) => !kind.crd || valueAt(kind.crd, at) !== undefined)
        .map((site) => ({ ...site, at: [...base, ...site.at] })),
    );
    return { kinds: customs.length, sites };
  }
}

function addFindings(findings: Finding[], document: Document, sites: readonly Site[], shift: number): void {
  const located = sites.map(({ at, ...site }): Finding => {
    const position = document.locate(at);
    return { ...position, ...(position.line !== undefined && { line: position.line + shift }), ...site };
  });
  located.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  for (const finding of detached(located)) findings.push(finding);
}
