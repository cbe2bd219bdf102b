import type { PinnedUrl } from "../../reader/pinned-url.js";

/** What to generate, and how. Each option is the flag of the same name; paths start at the working directory. */
export interface GenerateOptions {
  /** Files, folders, globs, http(s) URLs, pinned URLs, or `-` for standard input. */
  readonly sources?: readonly (string | PinnedUrl)[] | undefined;
  /** Reads the kinds that a cluster serves, built-in and custom. */
  readonly cluster?: boolean | undefined;
  /** With `cluster`. Default: `KUBECONFIG`, `~/.kube/config`, then in-cluster. */
  readonly kubeconfig?: string | undefined;
  /** With `cluster`. Default: the current context. */
  readonly context?: string | undefined;
  /** The output folder. Default: `generated`. */
  readonly out?: string | undefined;
  /** Only these: `group`, `group/version` or `group/version/Kind`, with `*` wildcards. The empty group is `core`. */
  readonly include?: readonly string[] | undefined;
  /** Not these. It wins over `include`. */
  readonly exclude?: readonly string[] | undefined;
  /** `js` writes ES modules and `cjs` CommonJS, as `.js` and `.d.ts` files. Default: `ts`. */
  readonly emit?: "ts" | "js" | "cjs" | undefined;
  /** How relative imports end. `ts` is for Node's type stripping. Default: `js`. */
  readonly importExtension?: "js" | "ts" | "none" | undefined;
  /** Whether to run prettier. Default: only if a prettier config covers the output and does not ignore it. */
  readonly format?: boolean | undefined;
  /** Whether the schema's descriptions become comments. Default: true. */
  readonly docs?: boolean | undefined;
  /** The type of a 64-bit integer in a reply. Default: `number-or-bigint`. */
  readonly int64?: "number" | "number-or-bigint" | undefined;
  /** `present` makes a CRD's defaulted fields non-optional in the types of replies. Default: `optional`. */
  readonly defaults?: "optional" | "present" | undefined;
  /** Several output folders in one run. The options above are their defaults. */
  readonly targets?: readonly GenerateTarget[] | undefined;
  /** Writes nothing; the result lists what is stale. */
  readonly check?: boolean | undefined;
  /** A config file to take the other options from. Unlike the command line, `generate` reads none by default. */
  readonly config?: string | undefined;
  /** Stops the run. The output is untouched unless writing had begun. */
  readonly signal?: AbortSignal | undefined;
  /** Gets what does not stop the run, such as an `exclude` that matches nothing. Default: `process.emitWarning`. */
  readonly onWarning?: ((message: string) => void) | undefined;
  /** Called as the run goes on, with how many of the sources are done. */
  readonly onProgress?: ((done: number, total: number, source: string) => void) | undefined;
}

/** One of several output folders, and what goes into it. */
export type GenerateTarget = Omit<
  GenerateOptions,
  "targets" | "check" | "config" | "signal" | "onWarning" | "onProgress"
>;

/** What holds for a whole run, whatever its targets. */
export type RunOptions = Pick<GenerateOptions, "check" | "signal" | "onWarning" | "onProgress">;

/** The `lint` key of the config. Its schema lists the rules. */
export interface LintSettings {
  readonly disable?: readonly string[];
  readonly ignore?: readonly {
    readonly path?: string;
    readonly kind?: string;
    readonly rules?: readonly string[];
  }[];
}

/** What a run did or, with `check`, would do. Files are named from the output folder, with `/`, in order. */
export interface GenerateResult {
  /** The output folder, as an absolute path. With several targets, the nearest folder that holds them all. */
  readonly out: string;
  /** How many kinds it holds, counting each version. */
  readonly kinds: number;
  /** New and changed files. */
  readonly written: readonly string[];
  /** Files of earlier runs that are no longer wanted. */
  readonly removed: readonly string[];
  /** Files that were already right. */
  readonly unchanged: readonly string[];
  /** Whether any file was, or would be, written or removed. */
  readonly stale: boolean;
  /** With several targets, the result of each. */
  readonly targets?: readonly GenerateResult[];
}
