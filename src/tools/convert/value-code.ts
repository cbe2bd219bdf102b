import { literal, objectKey } from "../../emit/literals.js";
import { isEmpty, isList, isObject, type Json } from "../../schema/json.js";
import { printable } from "../../schema/printable.js";

/** A value as code. Prettier chooses the line breaks. */
export function valueCode(value: Json): string {
  if (typeof value === "string" && /\n./s.test(value) && value.trim() !== "") return templateLiteral(value);
  if (isList(value)) return `[${value.map(valueCode).join(", ")}]`;
  if (!isObject(value) || isEmpty(value)) return literal(value);
  // A dump's keys are sorted, which buries the one that a person writes first.
  const ordered = typeof value.name === "string" ? { name: value.name, ...value } : value;
  const members = Object.entries(ordered).map(([key, child]) => `${objectKey(key)}: ${valueCode(child)}`);
  return `{ ${members.join(", ")} }`;
}

/** Editors trim the ends of lines and compilers turn CRLF into LF, so only what survives both is left raw. */
function templateLiteral(text: string): string {
  const lines = text.split("\n").map((line) =>
    line
      .replace(/[\\`]|\$(?=\{)/g, "\\$&")
      .replaceAll("\r", "\\r")
      .replace(/[^\t]+/g, printable)
      .replace(/\t$/, "\\t")
      .replace(/ $/, "\\x20"),
  );
  return `\`${lines.join("\n")}\``;
}
