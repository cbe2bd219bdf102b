import { anyText, listOf, optionsOf, text } from "../base/arguments.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import { unstructured, type UnstructuredBuilder } from "../runtime/helpers/unstructured.js";
import { splitDocuments } from "./document.js";
import { findSources } from "./find-sources.js";
import { InputError, type Problem } from "./input-error.js";
import { MAX_SOURCE_BYTES, refuseSize } from "./limits.js";
import { manifestsIn, manifestsOf, problemIn, type Manifest } from "./manifests.js";
import { textOf, type Source } from "./source.js";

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
 * Rejects with an `InputError` that gives the file and line of every fault.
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
  return configsOf(await manifestsOf([...sources.values()], problems), problems);
}

/**
 * Reads YAML or JSON text as `kubectl apply -f -` does.
 *
 * Throws an `InputError` that gives the line of every fault.
 */
export function parseManifests(content: string, options?: ParseManifestsOptions): UnstructuredBuilder[] {
  if (Buffer.isBuffer(content))
    throw new InvalidConfigError("content", "expected a string, got a Buffer. Call its toString().");
  anyText(content, "content");
  const { filename: name = "<text>" } = checkParseOptions(options, "");
  if (Buffer.byteLength(content) > MAX_SOURCE_BYTES) refuseSize(name);
  const bytes = Buffer.from(content);
  const problems: Problem[] = [];
  const documents = splitDocuments({ name, read: () => bytes }, textOf(bytes, name));
  return configsOf(
    documents.flatMap((document) => manifestsIn(document, problems)),
    problems,
  );
}

function configsOf(manifests: readonly Manifest[], problems: Problem[]): UnstructuredBuilder[] {
  const configs: UnstructuredBuilder[] = [];
  for (const manifest of manifests) {
    try {
      configs.push(unstructured(manifest.object));
    } catch (error) {
      if (!(error instanceof InvalidConfigError)) throw error;
      problems.push(problemIn(manifest, error));
    }
  }
  if (problems.length > 0) throw new InputError(problems);
  return configs;
}
