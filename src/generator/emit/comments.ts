import { printable } from "../../base/printable.js";

/** What could end a comment, start a tag (`@internal` deletes a declaration), or drive a terminal. */
const SUSPECT = /[^\n -~]|\*\/|@| \n/;

/** Makes a schema's text safe inside a comment. */
export function prose(text: string): string {
  if (!SUSPECT.test(text)) return text.trim();
  const lines = text
    .replace(/\p{Surrogate}/gu, "\ufffd")
    .replaceAll("\t", "  ")
    .split(/\r\n?|\n/);
  const plain = lines.map((line) => printable(line.trimEnd())).join("\n");
  return plain
    .trim()
    .replaceAll("*/", "*\\/")
    .replace(/(?<![A-Za-z0-9])@/g, "\\@");
}

/** The first paragraph, for the places that only need to say what a field is. */
export function summary(text: string): string {
  const end = text.indexOf("\n\n");
  return end < 0 ? text : text.slice(0, end);
}

/** A doc comment of the paragraphs, which are already safe, with the line break after it; empty if there are none. */
export function docComment(paragraphs: readonly (string | undefined)[], indent = ""): string {
  let text = "";
  for (const paragraph of paragraphs) if (paragraph) text += text ? `\n\n${paragraph}` : paragraph;
  if (!text) return "";
  if (!text.includes("\n")) return `${indent}/** ${text} */\n`;
  let comment = `${indent}/**\n`;
  for (const line of text.split("\n")) comment += line ? `${indent} * ${line}\n` : `${indent} *\n`;
  return `${comment}${indent} */\n`;
}
