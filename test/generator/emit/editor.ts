import ts from "typescript";
import type { Project } from "../../support/project.js";
import { STRICT_OPTIONS } from "../../support/strict-options.js";

/** Writes a file into the project and opens it as an editor does. */
export function openInEditor(project: Project, source: string): { service: ts.LanguageService; file: string } {
  project.write({ "open.ts": source });
  const file = project.path("open.ts");
  const service = ts.createLanguageService({
    ...ts.sys,
    useCaseSensitiveFileNames: () => true,
    getCompilationSettings: () => ts.convertCompilerOptionsFromJson(STRICT_OPTIONS, project.folder).options,
    getScriptFileNames: () => [file],
    getScriptVersion: () => "1",
    getScriptSnapshot: (name) => ts.ScriptSnapshot.fromString(ts.sys.readFile(name) ?? ""),
    getDefaultLibFileName: ts.getDefaultLibFilePath,
  });
  return { service, file };
}
