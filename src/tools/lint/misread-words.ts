import { isList } from "../../base/json.js";
import { documentPath, type DocumentPath } from "../../openapi/place.js";
import type { SourceSchema } from "../../openapi/source-schema.js";

/** The text of the CRD from where a key or an item starts. */
export type TextAt = (path: DocumentPath) => string;

/** The names that YAML can make of another word. */
const READ_AS_NAME = /^(?:true|false|null|-?\d[\d.e+-]*)$/;
const PLAIN_WORD = /^[\w.+~-]+/;

/** What YAML has made of a field's name, or of a string's enum and default, for want of quotes. */
export function* misreadWords({ node, place }: SourceSchema, textAt: TextAt): Generator<string> {
  if (!node || !place) return;
  const wordAt = (...keys: DocumentPath): string | undefined =>
    PLAIN_WORD.exec(textAt([...documentPath(place), ...keys]))?.[0];
  const name = place.keys[0] === "properties" ? String(place.keys[1]) : "";
  const written = READ_AS_NAME.test(name) ? wordAt() : undefined;
  if (written !== undefined && written !== name) {
    yield `is written ${written} with no quotes, so the field is named ${name}`;
  }
  if (node.type !== "string") return;
  const isMisread = (value: unknown): value is boolean | number =>
    typeof value === "boolean" || typeof value === "number";
  for (const [index, value] of isList(node.enum) ? node.enum.entries() : []) {
    if (isMisread(value)) {
      yield `is a string, but its enum has ${wordAt("enum", index) ?? value} with no quotes, which is the ${typeof value} ${value}`;
    }
  }
  if (isMisread(node.default)) yield `is a string, but its default is the ${typeof node.default} ${node.default}`;
}
