import { ts } from "ts-morph";
import type { Identity } from "../../cluster/identity.js";
import { pascalCase } from "../../schema/setter-names.js";
import { splitApiVersion, type Kind } from "../../schema/kind.js";

/** `webDeployment`; where objects would share that, `prodWebDeployment`; failing that, a number follows. */
export function exportNames(objects: readonly Pick<Identity, "kind" | "name" | "namespace">[]): string[] {
  return distinctNames(
    objects.map(({ kind, name, namespace = "" }) => [exportName(name, kind), exportName(`${namespace}-${name}`, kind)]),
  );
}

/** Each result holds a capital or a digit, so none is a keyword. */
function exportName(name: string, kind: string): string {
  const [words, type] = [pascalCase(name) || "Unnamed", pascalCase(kind)];
  if (/^\d/.test(words)) return lowerFirstWord(type) + words;
  const saysKind = words.length > type.length && words.endsWith(type);
  const stem = saysKind ? words.slice(0, -type.length) : words;
  return lowerFirstWord(stem) + type;
}

/** Each constructor's own name or, where that is shared, `WidgetV1` or `EventsEvent`. */
export function importNames(kinds: readonly Pick<Kind, "apiVersion" | "kind">[]): string[] {
  return distinctNames(
    kinds.map(({ apiVersion, kind }) => {
      const { group, version } = splitApiVersion(apiVersion);
      const [own, suffix] = [pascalCase(kind), pascalCase(version)];
      const prefix = pascalCase(/[a-z][^.]*/.exec(group)?.[0] ?? "core");
      return [own, prefix + own, own + suffix, prefix + own + suffix];
    }),
  );
}

/** The name of a callback's parameter: its field's, unless that is a keyword or the name of an outer one. */
export function parameterName(field: string, scope: readonly string[]): string {
  const words = pascalCase(field);
  const choices = [words, pascalCase(scope.at(-1) ?? "") + words].map(lowerFirstWord);
  return choices.find((name) => isFreeName(name) && !scope.includes(name)) ?? `value${scope.length + 1}`;
}

function isFreeName(name: string): boolean {
  if (!/^[a-z]/.test(name) || ["await", "arguments", "eval", "undefined"].includes(name)) return false;
  const token = ts.createScanner(ts.ScriptTarget.Latest, false, ts.LanguageVariant.Standard, name).scan();
  return token < ts.SyntaxKind.FirstReservedWord || token > ts.SyntaxKind.LastFutureReservedWord;
}

/** `HTTPRoute` gives `httpRoute`. */
function lowerFirstWord(name: string): string {
  return name.replace(/^[A-Z]+(?![a-z])|^[A-Z]/, (start) => start.toLowerCase());
}

/** From each row, the first choice that no other row has in that column. */
function distinctNames(rows: readonly (readonly [string, ...string[]])[]): string[] {
  const uses = new Map<string, number>();
  const cells = rows.map((row) => row.map((name, column) => `${column} ${name}`));
  for (const cell of cells.flat()) uses.set(cell, (uses.get(cell) ?? 0) + 1);
  const taken = new Set<string>();
  return rows.map((row, index) => {
    const wanted = row.find((_, column) => uses.get(cells[index]?.[column] ?? "") === 1) ?? row[0];
    let name = wanted;
    for (let number = 2; taken.has(name); number++) name = `${wanted}${number}`;
    taken.add(name);
    return name;
  });
}
