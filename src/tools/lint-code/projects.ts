// Loads code as its own compiler would. Code whose builders have no types would pass in silence, so that is refused.
import { dirname, resolve } from "node:path";
import { Project, ts, type SourceFile } from "ts-morph";
import { groupBy } from "../../base/group-by.js";
import { MARK } from "../../generator/emit/templates.js";
import { displayPath } from "../../reader/find-sources.js";
import { guardFile, InputError, type Problem } from "../../reader/input-error.js";

/** For files that have no `tsconfig.json`. Imports resolve with or without their extension. */
const DEFAULT_OPTIONS: ts.CompilerOptions = {
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.Preserve,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  strict: true,
};

/** The compiler's codes for an option or a value that only a newer one knows, and for a config that names no files. */
const HARMLESS = [5023, 5025, 6046, 18002, 18003];

/** Each file once: those of `configs` and of the projects that they refer to, and `paths` under their nearest config. */
export function* filesToCheck(configs: readonly string[], paths: readonly string[]): Generator<SourceFile> {
  const done = new Set<string>();
  function* load(names: readonly string[], options: ts.CompilerOptions): Generator<SourceFile> {
    const fresh = names.map((name) => resolve(name)).filter((name) => !done.has(name) && done.add(name));
    if (fresh.length > 0) yield* loadProject(fresh, options);
  }
  // A set's iterator also visits what is added on the way.
  const projects = new Set(configs);
  for (const config of projects) {
    const { fileNames, options, projectReferences = [] } = readConfig(config);
    if (fileNames.length + projectReferences.length === 0) {
      throw new InputError([{ file: displayPath(config), message: "it includes no files." }]);
    }
    for (const reference of projectReferences) projects.add(resolve(ts.resolveProjectReferencePath(reference)));
    yield* load(fileNames, options);
  }
  const nearestConfig = (path: string): string =>
    ts.findConfigFile(dirname(path), (name) => ts.sys.fileExists(name)) ?? "";
  for (const [config, names] of groupBy(paths, nearestConfig)) {
    yield* load(names, config ? readConfig(config).options : DEFAULT_OPTIONS);
  }
}

function readConfig(path: string): ts.ParsedCommandLine {
  const refuse = (errors: readonly ts.Diagnostic[]): never => {
    throw new InputError(errors.map((error) => ({ file: displayPath(path), ...problemOf(error) })));
  };
  const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic: (error: ts.Diagnostic) => refuse([error]) };
  const parsed = ts.getParsedCommandLineOfConfigFile(path, undefined, host) as ts.ParsedCommandLine;
  const errors = ts.getConfigFileParsingDiagnostics(parsed).filter(({ code }) => !HARMLESS.includes(code));
  return errors.length > 0 ? refuse(errors) : parsed;
}

function loadProject(paths: readonly string[], options: ts.CompilerOptions): SourceFile[] {
  const project = new Project({ compilerOptions: { ...options, allowJs: true } });
  const files = paths
    .map((path) => guardFile(displayPath(path), "it cannot be read", () => project.addSourceFileAtPath(path)))
    .filter((file) => !file.isDeclarationFile() && !file.getFullText().slice(0, 100).includes(MARK));
  const program = project.getProgram().compilerObject;
  const problems = files.flatMap((file) => program.getSyntacticDiagnostics(file.compilerNode)).map(problemOf);
  const own = program.getSourceFiles().filter(({ fileName }) => !fileName.includes("/node_modules/"));
  problems.push(...own.flatMap((file) => missingImports(file, program)));
  if (problems.length > 0) throw new InputError(problems);
  return files;
}

/** The imports that builders may come through, and that lead nowhere. */
function missingImports(file: ts.SourceFile, program: ts.Program): Problem[] {
  const aliases = Object.keys(program.getCompilerOptions().paths ?? {}).map((pattern) => pattern.replace(/\*.*/, ""));
  return file.statements.flatMap((statement) => {
    const bindsNames =
      ts.isExportDeclaration(statement) || (ts.isImportDeclaration(statement) && statement.importClause);
    const specifier = bindsNames ? statement.moduleSpecifier : undefined;
    if (!specifier || !ts.isStringLiteral(specifier)) return [];
    const name = specifier.text;
    const isPackage = /^gen-applyconfig(?:\/|$)/.test(name);
    const isOwn = [".", "#", ...aliases].some((start) => start !== "" && name.startsWith(start));
    const isAsset = /\.(?![cm]?[jt]sx?$)[^./]+$/.test(name);
    if (!(isPackage || isOwn) || isAsset || program.getTypeChecker().getSymbolAtLocation(specifier)) return [];
    const cure = isPackage
      ? "Is the package installed, and is the path right?"
      : "If it is generated, generate it first.";
    const message = `${JSON.stringify(name)} is not found, so builders from it cannot be recognised. ${cure}`;
    return { ...positionIn(file, specifier.getStart(file)), message };
  });
}

function problemOf({ file, start = 0, messageText }: ts.Diagnostic): Problem {
  return { ...(file && positionIn(file, start)), message: ts.flattenDiagnosticMessageText(messageText, " ") };
}

export function positionIn(file: ts.SourceFile, offset: number): { file: string; line: number; column: number } {
  const { line, character } = file.getLineAndCharacterOfPosition(offset);
  return { file: displayPath(resolve(file.fileName)), line: line + 1, column: character + 1 };
}
