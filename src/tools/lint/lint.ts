import { statSync } from "node:fs";
import { detached, Document } from "../../reader/document.js";
import type { LintSettings } from "../../generator/config/options.js";
import { kindsIn } from "../../generator/loader/document-kinds.js";
import { InputError } from "../../reader/input-error.js";
import { Load, type LoadOptions } from "../../generator/loader/load.js";
import type { Source } from "../../reader/source.js";
import { valueAt } from "../../openapi/place.js";
import { FileEdits } from "./file-edits.js";
import { isFixable, type Finding, type Site } from "./finding.js";
import { lintKind, turnedOff, type IsOff } from "./lint-kind.js";
import { insert, markLists } from "./mark-lists.js";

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
  const runs: LintResult[] = [];
  for (const options of targets) runs.push(await lintTarget(options, edits));
  const kinds = runs.reduce((sum, run) => sum + run.kinds, 0);
  if (kinds === 0) throw new InputError("Nothing to lint: there are only built-in kinds, and lint checks CRDs.");
  edits.commit();
  return { kinds, findings: merged(runs.map((run) => run.findings)), fixed: merged(runs.map((run) => run.fixed)) };
}

/** Targets may share a source. */
function merged(lists: readonly (readonly Finding[])[]): Finding[] {
  const all = lists.flat();
  const keyOf = ({ file, apiVersion, kind, path, rule, message }: Finding): string =>
    JSON.stringify([file, apiVersion, kind, path, rule, message]);
  return lists.length > 1 ? [...new Map(all.map((finding) => [keyOf(finding), finding])).values()] : all;
}

async function lintTarget(options: LintOptions, edits: FileEdits): Promise<LintResult> {
  const load = new Load(options);
  const isOff = turnedOff(options.lint ?? {});
  const result = { kinds: 0, findings: [] as Finding[], fixed: [] as Finding[] };
  /** How many lines the fixes so far have added to each source. */
  const linesAdded = new Map<Source, number>();

  await load.forEach((document) => {
    const { source } = document.ref;
    const { kinds, sites } = sitesIn(document, load, isOff);
    result.kinds += kinds;
    if (options.fix && kinds > 0 && !(source.path && statSync(source.path, { throwIfNoEntry: false })?.isFile())) {
      throw new InputError([
        { file: source.name, message: "--fix rewrites files, and this is not a file. Save it first." },
      ]);
    }
    const added = linesAdded.get(source) ?? 0;
    const fixable = options.fix ? sites.filter(isFixable) : [];
    if (fixable.length === 0) return addFindings(result.findings, document, sites, added);
    const { insertions, sites: cured } = markLists(document, document.parse(), fixable);
    if (insertions.length > 0) edits.add(document, insertions);
    const newLines = insertions.reduce((sum, { text }) => sum + text.split("\n").length - 1, 0);
    linesAdded.set(source, added + newLines);

    // A fix also cures the defaults inside its list, so what remains is read from the new text.
    const after = new Document(document.ref, Buffer.from(insert(document.text, insertions)));
    const left = sitesIn(after, load, isOff).sites.map((site) =>
      isFixable(site) ? { ...site, reason: SHARED_TEXT } : site,
    );
    const shift = (document.locate(0).line ?? 1) - 1 + added;
    addFindings(result.fixed, after, cured, shift);
    addFindings(result.findings, after, left, shift);
  });
  load.finish();
  return result;
}

function sitesIn(document: Document, { selects }: Load, isOff: IsOff): { kinds: number; sites: Site[] } {
  if (!document.ref.source.live) document.keepPositions();
  const customs = kindsIn(document, selects).filter(({ kind }) => kind.custom);
  const sites = customs.flatMap(({ kind, base }) =>
    lintKind(kind, isOff, (at) => document.text.slice(document.offsetOf([...base, ...at])))
      // Crossplane adds fields of its own to an XRD's.
      .filter(({ at }) => !kind.crd || valueAt(kind.crd, at) !== undefined)
      .map((site) => ({ ...site, at: [...base, ...site.at] })),
  );
  return { kinds: customs.length, sites };
}

function addFindings(findings: Finding[], document: Document, sites: readonly Site[], shift: number): void {
  const located = sites.map(({ at, ...site }): Finding => {
    const position = document.locate(at);
    return { ...position, ...(position.line !== undefined && { line: position.line + shift }), ...site };
  });
  located.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  for (const finding of detached(located)) findings.push(finding);
}
