import { join } from "node:path";
import { Node, Project, SyntaxKind, ts, type SourceFile } from "ts-morph";
import { PROJECT_ROOT } from "../support/run-program.js";

export interface ApiReport {
  /** Each entry point's names, then every declaration that they lead to, without comments. */
  readonly text: string;
  /** Exports with no hover text. */
  readonly undocumented: readonly string[];
  /** What a user's compiler must find outside the package, as `file: module`. */
  readonly foreignImports: readonly string[];
}

/** Describes what the compiler lets a user see of these files under `src`. */
export function reportApi(entryPoints: readonly string[]): ApiReport {
  const declarations = emitDeclarations(entryPoints);
  const entryFiles = entryPoints.map((entry) => declarations.getSourceFileOrThrow(`/src/${entry}.d.ts`));
  const reached = new Set<Node>();
  const undocumented: string[] = [];
  const lists = entryFiles.map((file, index) => {
    const exported = [...file.getExportedDeclarations()];
    for (const [name, nodes] of exported) {
      const statements = nodes.flatMap((node) => statementOf(node) ?? []);
      if (!statements.some((node) => Node.isJSDocable(node) && node.getJsDocs().length > 0)) undocumented.push(name);
      for (const statement of statements) reached.add(statement);
    }
    return [`// ${entryPoints[index]} exports:`, ...exported.map(([name]) => `//   ${name}`).sort()].join("\n");
  });

  // A set's iterator also visits what is added on the way.
  for (const statement of reached) {
    for (const identifier of statement.getDescendantsOfKind(SyntaxKind.Identifier)) {
      const symbol = identifier.getSymbol();
      for (const node of (symbol?.getAliasedSymbol() ?? symbol)?.getDeclarations() ?? []) {
        const target = statementOf(node);
        if (target) reached.add(target);
      }
    }
  }

  const printer = ts.createPrinter({
    removeComments: true,
    newLine: ts.NewLineKind.LineFeed,
  });
  const printed = [...reached].map((node) =>
    printer
      .printNode(ts.EmitHint.Unspecified, node.compilerNode, node.getSourceFile().compilerNode)
      // Moving a declaration to another file changes nothing for users.
      .replace(/^(export )?(declare )?|import\("\.[^"]*"\)\./g, ""),
  );
  return {
    text: `${[...lists, ...printed.sort()].join("\n\n")}\n`,
    undocumented,
    foreignImports: foreignImports(entryFiles),
  };
}

function emitDeclarations(entryPoints: readonly string[]): Project {
  const sources = new Project({
    tsConfigFilePath: join(PROJECT_ROOT, "tsconfig.json"),
    skipAddingFilesFromTsConfig: true,
    compilerOptions: { outDir: "/", incremental: false },
  });
  for (const entry of entryPoints) sources.addSourceFileAtPath(join(PROJECT_ROOT, "src", `${entry}.ts`));
  sources.resolveSourceFileDependencies();
  const declarations = new Project({
    useInMemoryFileSystem: true,
    skipLoadingLibFiles: true,
  });
  for (const { filePath, text } of sources.emitToMemory({ emitOnlyDtsFiles: true }).getFiles()) {
    declarations.createSourceFile(filePath, text);
  }
  return declarations;
}

function foreignImports(entryFiles: readonly SourceFile[]): string[] {
  const loaded = new Set(entryFiles);
  for (const file of loaded) for (const next of file.getReferencedSourceFiles()) loaded.add(next);
  return [...loaded].flatMap((file) =>
    file
      .getImportStringLiterals()
      .filter((literal) => !literal.getLiteralText().startsWith("."))
      .map((literal) => `${file.getFilePath()}: ${literal.getLiteralText()}`),
  );
}

function statementOf(node: Node): Node | undefined {
  const statement = [node, ...node.getAncestors()].find((candidate) => Node.isSourceFile(candidate.getParent()));
  return Node.isImportDeclaration(statement) ? undefined : statement;
}
