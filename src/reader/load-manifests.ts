import { anyText, listOf, optionsOf, text } from "../base/arguments.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import { unstructured, type UnstructuredBuilder } from "../runtime/helpers/unstructured.js";
import { splitDocuments } from "./document.js";
import { findSources } from "./find-sources.js";
import type { Problem } from "./input-error.js";
import { MAX_SOURCE_BYTES, refuseSize } from "./limits.js";
import { checkEach, manifestsIn, ManifestTotal, readManifests, type Manifest } from "./manifests.js";
import type { Source } from "./source.js";

/** Options of `parseManifests`. */
export interface ParseManifestsOptions {
  /** What messages call the text. Default: `<text>`. */
  readonly filename?: string | undefined;
}

const checkPaths = listOf(text, "a path or an array of paths");
const checkParseOptions = optionsOf<ParseManifestsOptions>({ filename: text });

/**
 * Reads files, folders and globs as `kubectl apply -R -f` does: in the order given, and by path within each.
 *
 * Rejects with an `InputError` that gives the file and line of every error.
 */
export async function loadManifests(paths: string | readonly string[]): Promise<UnstructuredBuilder[]> {
  const patterns = typeof paths === "string" ? [text(paths, "paths")] : checkPaths(paths, "paths");
  if (patterns.length === 0) throw new InvalidConfigError("paths", "expected at least one path, got an empty array.");
  if (patterns.some((pattern) => pattern.includes("\n"))) {
    throw new InvalidConfigError("paths", "this is text, not a path. Pass it to parseManifests.");
  }
  const problems: Problem[] = [];
  const sources = new Map<string, Source>();
  for (const path of patterns) {
    for (const source of findSources([path], {}, problems)) sources.set(source.path ?? path, source);
  }
  return configsOf(await readManifests([...sources.values()], problems), problems);
}

/**
 * Reads YAML or JSON text as `kubectl apply -f -` does.
 *
 * Throws an `InputError` that gives the line of every error.
 */
export function parseManifests(content: string, options?: ParseManifestsOptions): UnstructuredBuilder[] {
  if (Buffer.isBuffer(content))
    throw new InvalidConfigError("content", "expected a string, got a Buffer. Call its toString().");
  anyText(content, "content");
  const { filename: name = "<text>" } = checkParseOptions(options, "");
  if (Buffer.byteLength(content) > MAX_SOURCE_BYTES) refuseSize(name);
  const bytes = Buffer.from(content);
  const problems: Problem[] = [];
  const total = new ManifestTotal();
  const manifests = splitDocuments({ name, read: () => bytes }, bytes).flatMap((document) => {
    const found = manifestsIn(document, total, problems);
    document.forget();
    return found;
  });
  return configsOf(manifests, problems);
}

function configsOf(manifests: readonly Manifest[], problems: Problem[]): UnstructuredBuilder[] {
  return checkEach(manifests, problems, ({ object }) => unstructured(object));
}
