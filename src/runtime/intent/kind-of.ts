import { refuseArgument } from "../../base/arguments.js";
import type { KindConstructor } from "../../builder/resource-types.js";
import type { Kind } from "../../schema/kind.js";

/** The table behind a kind's constructor. */
export function kindOf(constructor: unknown, path = ""): Kind {
  const kind = (constructor as Partial<KindConstructor> | undefined)?.["~kind"];
  return kind ?? refuseArgument(path || "kind", "the constructor of a kind, such as Deployment", constructor);
}
