import type { KindConstructor } from "../builder/resource-types.js";
import { versionFolder } from "../generator/model/module-paths.js";
import type { Kind } from "../schema/kind.js";

export function shippedModule(apiVersion: string): string {
  return `gen-applyconfig/k8s/${versionFolder(apiVersion)}`;
}

/** The table of a built-in kind. `apiVersion` must be a valid one, since it becomes a path. */
export async function shippedKind({ apiVersion, kind }: Pick<Kind, "apiVersion" | "kind">): Promise<Kind | undefined> {
  try {
    const module = (await import(shippedModule(apiVersion))) as Record<string, Partial<KindConstructor> | undefined>;
    const table = module[kind]?.["~kind"];
    return table?.apiVersion === apiVersion ? table : undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_MODULE_NOT_FOUND") return undefined;
    throw error;
  }
}
