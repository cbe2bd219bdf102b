import { isObject, type Json } from "../base/json.js";
import { itemsIn } from "./items.js";
import { loadYaml, type TextFault } from "./parse-yaml.js";
import { pairsOf } from "./yaml-nodes.js";

const METADATA_LINE = /^([ -]*)["']?metadata["']? *:/gm;
const FIRST_KEY = /^( *)[^\s#%-]/m;
const MESSAGE = 'a second object starts here, and would replace the first. Put "---" before it or, in a list, a dash.';

/**
 * Finds two objects with nothing between them. As the last of two equal keys wins, they read as one, and the first
 * is lost. Other keys do come twice in published manifests, but not both `kind` and `metadata`.
 */
export function joinedObjects(text: string, value: Json): TextFault | undefined {
  if (!mayBeJoined(text, value)) return undefined;
  let at: number | undefined;
  loadYaml(text, (collection, children) => {
    if (!isObject(collection)) return;
    const seen = new Set<unknown>();
    const repeated = pairsOf(children, text).filter(({ key }) => seen.size === seen.add(key.value).size);
    if (["kind", "metadata"].every((name) => repeated.some(({ key }) => key.value === name))) {
      at ??= repeated[0]?.key.start;
    }
  });
  return at === undefined ? undefined : { message: MESSAGE, at: at + text.slice(at).search(/\S/) };
}

/** Spares most documents a second parse: they have no more lines of `metadata` at the objects' depth than objects. */
function mayBeJoined(text: string, value: Json): boolean {
  if (/^\s*[{[]/.test(text)) return false;
  const items = itemsIn(value);
  const depths = Array.from(text.matchAll(METADATA_LINE), ([, indent = ""]) => indent.length);
  const root = Array.isArray(value) ? -1 : (FIRST_KEY.exec(text)?.[1]?.length ?? 0);
  if (depths.filter((depth) => depth === root).length > 1) return true;
  if (items[0]?.base.length === 0) return false;
  const ofItems = depths.reduce((least, depth) => (depth > root ? Math.min(least, depth) : least), Infinity);
  return depths.filter((depth) => depth === ofItems).length > items.length;
}
