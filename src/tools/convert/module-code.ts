import { Project, StructureKind, VariableDeclarationKind } from "ts-morph";
import type { ImportDeclarationStructure, VariableStatementStructure } from "ts-morph";
import type { State } from "../../builder/state.js";
import { identityOf } from "../../client/live-object.js";
import { compareText, pascalCase } from "../../model/names.js";
import type { Kind } from "../../schema/kind.js";
import { builderCode } from "./builder-code.js";
import { exportNames, importNames } from "./names.js";
import { valueCode } from "./value-code.js";

interface Import {
  readonly module: string;
  readonly name: string;
  readonly local: string;
}

const UNSTRUCTURED: Import = { module: "gen-applyconfig", name: "unstructured", local: "unstructured" };

/** A module with one named export for each state, not yet formatted. */
export function moduleCode(states: readonly State[], moduleOf: (kind: Kind) => string): string {
  const kinds = [...new Set(states.flatMap(({ target }) => target?.kind ?? []))];
  const locals = importNames(kinds);
  const imports = new Map<Kind | undefined, Import>(
    kinds.map((kind, at) => [kind, { module: moduleOf(kind), name: pascalCase(kind.kind), local: locals[at] ?? "" }]),
  );
  if (states.some(({ target }) => !target?.kind)) imports.set(undefined, UNSTRUCTURED);

  const names = exportNames(states.map(({ value }) => identityOf(value)));
  const constants = states.map((state, index): VariableStatementStructure => {
    const { local } = imports.get(state.target?.kind) as Import;
    const initializer = state.target?.kind ? builderCode(local, state) : `${local}(${valueCode(state.value)})`;
    return {
      kind: StructureKind.VariableStatement,
      leadingTrivia: (writer) => writer.blankLine(),
      isExported: true,
      declarationKind: VariableDeclarationKind.Const,
      declarations: [{ name: names[index] as string, initializer }],
    };
  });
  const statements = [...importDeclarations([...imports.values()]), ...constants];
  return new Project({ useInMemoryFileSystem: true }).createSourceFile("objects.ts", { statements }).getFullText();
}

/** Packages first, then the user's own files. */
function importDeclarations(imports: readonly Import[]): ImportDeclarationStructure[] {
  const rank = ({ module, name }: Import): string => `${Number(module.startsWith("."))} ${module} ${name}`;
  const sorted = imports.toSorted((a, b) => compareText(rank(a), rank(b)));
  return Array.from(new Set(sorted.map(({ module }) => module)), (moduleSpecifier) => ({
    kind: StructureKind.ImportDeclaration,
    moduleSpecifier,
    namedImports: sorted
      .filter(({ module }) => module === moduleSpecifier)
      .map(({ name, local }) => (name === local ? name : { name, alias: local })),
  }));
}
