import type { KindConstructor } from "../builder/resource-types.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import type { Kind } from "../schema/kind.js";

/** The table behind a kind's constructor. */
export function kindOf(constructor: unknown, path = ""): Kind {
  const kind = (constructor as Partial<KindConstructor> | undefined)?.["~kind"];
  if (!kind) throw new InvalidConfigError(path, "Expected the constructor of a kind, such as Deployment.");
  return kind;
}
