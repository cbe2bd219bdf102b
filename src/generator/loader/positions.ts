import { createRequire } from "node:module";
import type * as Yaml from "yaml";
import type { DocumentPath } from "../../openapi/place.js";
import { SCALAR_RULES } from "./yaml-scalars.js";

/** Most runs need no positions, so they never load this slower reader. */
function yaml(): typeof Yaml {
  return createRequire(import.meta.url)("yaml") as typeof Yaml;
}

/** Parses one document as kubectl would, keeping positions and comments. */
export function parseWithPositions(text: string): Yaml.Document.Parsed {
  return yaml().parseDocument(text, {
    schema: "failsafe",
    customTags: SCALAR_RULES.map(({ tag, pattern, read }) => ({ tag, default: true, test: pattern, resolve: read })),
    merge: true,
    uniqueKeys: false,
    prettyErrors: false,
  });
}

/** Where the key or item at `path` starts or, if it is missing, the nearest one above it. */
export function offsetOf(document: Yaml.Document.Parsed, path: DocumentPath): number {
  const { isAlias, isMap, isNode, isScalar, isSeq } = yaml();
  let node: unknown = document.contents;
  let offset = document.contents?.range[0] ?? 0;
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(document);
    let mark: unknown;
    if (isSeq(node)) node = mark = node.items[Number(key)];
    else if (isMap(node)) {
      const pair = node.items.findLast((item) => isScalar(item.key) && String(item.key.value) === String(key));
      [mark, node] = [pair?.key, pair?.value];
    }
    if (!isNode(mark) || !mark.range) break;
    offset = mark.range[0];
  }
  return offset;
}
