import { ts } from "ts-morph";
import { groupBy } from "../../base/group-by.js";
import type { State } from "../../builder/state.js";
import { quote } from "../../generator/emit/literals.js";
import { identityOf } from "../../runtime/intent/live-object.js";
import { compareText } from "../../generator/model/names.js";
import { pascalCase } from "../../schema/setter-names.js";
import type { Kind } from "../../schema/kind.js";
import { printable } from "../../base/printable.js";
import { builderExpression } from "./builder-expression.js";
import { CommentTree } from "./comment-tree.js";
import type { Comment } from "./comments.js";
import { exportNames, importNames } from "./names.js";

const { factory } = ts;

interface Import {
  readonly module: string;
  readonly name: string;
  readonly local: string;
}

const UNSTRUCTURED: Import = { module: "gen-applyconfig", name: "unstructured", local: "unstructured" };

/** A module with one named export for each state, not yet formatted. `comments` has those of each. */
export function moduleCode(
  states: readonly State[],
  comments: readonly (readonly Comment[])[],
  moduleOf: (kind: Kind) => string,
  declarations: readonly string[],
): string {
  const kinds = [...new Set(states.flatMap(({ target }) => target?.kind ?? []))];
  const locals = importNames(kinds);
  const imports = new Map<Kind | undefined, Import>(
    kinds.map((kind, at) => [kind, { module: moduleOf(kind), name: pascalCase(kind.kind), local: locals[at] ?? "" }]),
  );
  if (states.some(({ target }) => !target?.kind)) imports.set(undefined, UNSTRUCTURED);

  const names = exportNames(states.map(({ value }) => identityOf(value)));
  const constants = states.map((state, index) => {
    const { local } = imports.get(state.target?.kind) ?? UNSTRUCTURED;
    const tree = CommentTree.of(comments[index] ?? []);
    const builder = builderExpression(factory.createIdentifier(local), state, tree);
    return tree.place(state.value, exportedConstant(names[index] ?? "", builder));
  });

  const printer = ts.createPrinter({ newLine: ts.NewLineKind.LineFeed });
  const file = ts.createSourceFile("objects.ts", "", ts.ScriptTarget.Latest);
  const print = (node: ts.Node): string => printer.printNode(ts.EmitHint.Unspecified, node, file);
  const blocks = [importLines([...imports.values()]).join("\n"), ...declarations, ...constants.map(print)];
  // Control characters can only be inside literals, where an escape means the same.
  return `${blocks.join("\n\n")}\n`.replace(/[^\t\n]+/g, printable);
}

function exportedConstant(name: string, value: ts.Expression): ts.Statement {
  const declaration = factory.createVariableDeclaration(name, undefined, undefined, value);
  return factory.createVariableStatement(
    [factory.createModifier(ts.SyntaxKind.ExportKeyword)],
    factory.createVariableDeclarationList([declaration], ts.NodeFlags.Const),
  );
}

/** Packages first, then the user's own files. */
function importLines(imports: readonly Import[]): string[] {
  const rank = ({ module, name }: Import): string => `${Number(module.startsWith("."))} ${module} ${name}`;
  const sorted = imports.toSorted((a, b) => compareText(rank(a), rank(b)));
  return [...groupBy(sorted, ({ module }) => module)].map(([module, named]) => {
    const names = named.map(({ name, local }) => (name === local ? name : `${name} as ${local}`));
    return `import { ${names.join(", ")} } from ${quote(module)};`;
  });
}
