import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ancestors, displayPath } from "../../reader/find-sources.js";
import { InputError } from "../../reader/input-error.js";
import { checkInstalled } from "../optional-package.js";

export interface Formatter {
  /** All that the formatting depends on, for the cache. */
  readonly settings: unknown;
  /** `path` is from the output folder. */
  format(path: string, text: string): Promise<string>;
}

/** One of each shape of path, to tell whether a config gives any of them other options than before. */
const SAMPLES = ["index.ts", "index.js", "index.d.ts", "kinds/Kind.ts"].map((name) => `group/v1/${name}`);

/** Prettier with the user's own config, or undefined if it is not to run. It is loaded only if it may be needed. */
export async function findFormatter(out: string, wanted: boolean | undefined): Promise<Formatter | undefined> {
  if (wanted === false || (!wanted && !ancestors(out).some(mayHoldConfig))) return undefined;
  checkInstalled("prettier", "Formatting");
  const prettier = await import("prettier");
  const guard = async <Result>(step: () => Promise<Result>): Promise<Result> =>
    step().catch((error: unknown) => {
      const reason = (error as Error).message.split("\n", 2).join(" ");
      throw new InputError(
        `prettier cannot format ${displayPath(out)}: ${reason} Fix its config, or pass --no-format.`,
      );
    });
  // A watch outlives edits to the config.
  await prettier.clearConfigCache();
  const configFile = await guard(() => prettier.resolveConfigFile(join(out, "index.ts")));
  if (!wanted && !configFile) return undefined;
  // Prettier reads ignore files where it is run, which may be anywhere from the output up to the project's root.
  const above = ancestors(out);
  const root = above.findIndex((folder) => existsSync(join(folder, ".git")));
  const top = Math.max(root, above.indexOf(dirname(configFile ?? "")), above.indexOf(process.cwd()));
  const folders = wanted ? [] : above.slice(0, top + 1);
  const ignorePath = folders
    .flatMap((folder) => [".prettierignore", ".gitignore"].map((name) => join(folder, name)))
    .filter(existsSync);
  const optionsOf = (path: string): Promise<object | null> =>
    prettier.resolveConfig(join(out, path), { editorconfig: true });
  const texts = [...(configFile ? [configFile] : []), ...ignorePath].map((file) => readFileSync(file, "utf8"));

  return {
    settings: [prettier.version, texts, await guard(() => Promise.all(SAMPLES.map(optionsOf)))],
    format: (path, text) =>
      guard(async () => {
        const filepath = join(out, path);
        const rules = { ignorePath, resolveConfig: false, withNodeModules: wanted === true };
        if ((await prettier.getFileInfo(filepath, rules)).ignored) return text;
        return prettier.format(text, { ...(await optionsOf(path)), filepath });
      }),
  };
}

function mayHoldConfig(folder: string): boolean {
  try {
    return readdirSync(folder).some(
      (name) =>
        /^(?:\.prettierrc|prettier\.config\.)/.test(name) ||
        (/^package\.(?:json|yaml)$/.test(name) && /\bprettier"?\s*:/.test(readFileSync(join(folder, name), "utf8"))),
    );
  } catch {
    return false;
  }
}
