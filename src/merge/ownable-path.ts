import { parsePath } from "../fieldpath/parse-path.js";
import { formatPath, itemStep, keyValue, refuse, type Path, type Step } from "../fieldpath/path.js";
import { parseJson } from "../base/json-text.js";
import { printable } from "../base/printable.js";
import { isAtomic, type ListSchema, type Schema } from "../schema/schema.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import { schemaAtStep } from "./parts.js";
import { refuseUnknownField } from "./validate.js";

/** Parses a path, and checks that it leads to something that can be owned on its own. */
export function ownablePath(root: Schema, text: string): Path {
  const steps = typeof text === "string" && text !== "" ? parsePath(text) : undefined;
  if (!steps)
    throw new InvalidConfigError(printable(String(text)), 'not a path like spec.containers[name="app"].image.');
  const path: Step[] = [];
  let schema = root;
  for (const step of steps) {
    if (isAtomic(schema)) refuse([...path, step], `${formatPath(path)} is owned whole, so release that.`);
    const below = schemaAtStep(schema, step);
    if (!below && schema.type !== "list") refuseUnknownField(schema, step.slice(2), path);
    if (!below) refuse([...path, step], `${formatPath(path)} is a list, so name an item by its key.`);
    path.push(schema.type === "list" ? completeKey(schema, step, path) : step);
    schema = below;
  }
  return path;
}

function completeKey(list: ListSchema, step: Step, path: Path): Step {
  const key = parseJson(step.slice(2));
  const fits = list.keys
    ? step[0] === "k" && list.keys.every((name) => keyValue(list, key, name) !== undefined)
    : step[0] === "v";
  if (!fits) refuse([...path, step], `name the item as [${list.keys?.map((name) => `${name}=…`).join(",") ?? "=…"}].`);
  return itemStep(list, key);
}
