import type { NamedResource, Resource } from "../cluster/discovery.js";
import { InputError } from "../reader/input-error.js";
import { splitApiVersion } from "../schema/kind.js";
import type { ServedVersion } from "../cluster/served-resources.js";

type Test = (resource: NamedResource) => boolean;

/**
 * The resource that kubectl takes a name for: `NAME`, `NAME.GROUP` or `NAME.VERSION.GROUP`, where `NAME` is a plural, a
 * singular, a kind or a short name, and `GROUP` may be just the start of one.
 */
export function findResource(served: readonly ServedVersion[], text: string): Resource {
  const [name = "", ...rest] = text.toLowerCase().split(".");
  const byFullName: Test = ({ plural, singular, kind }) => [plural, singular, kind.toLowerCase()].includes(name);
  const byShortName: Test = ({ shortNames }) => shortNames.includes(name);
  const resources = served.flatMap((version) => version.resources ?? []);
  for (const isThere of placeTests(rest)) {
    const there = resources.filter(isThere);
    const found = there.find(byFullName) ?? there.find(byShortName);
    if (found) return found;
  }
  const silent = served.filter((version) => !version.resources).map(({ apiVersion }) => apiVersion);
  throw new InputError(
    `The cluster serves no kind named ${JSON.stringify(text)}. kubectl api-resources lists those that it does.` +
      (silent.length > 0 ? ` These APIs do not answer, and may hold it: ${silent.join(", ")}.` : ""),
  );
}

/** The ways to read what follows the name, from the most exact. */
function placeTests(parts: readonly string[]): Test[] {
  const [version, ...rest] = parts;
  if (version === undefined) return [() => true];
  const groupOf = ({ apiVersion }: Resource): string => splitApiVersion(apiVersion).group;
  return [
    (it) => rest.length > 0 && splitApiVersion(it.apiVersion).version === version && groupOf(it) === rest.join("."),
    (it) => groupOf(it) === parts.join("."),
    (it) => groupOf(it).startsWith(parts.join(".")),
  ];
}

/** A name for a kind that cannot be taken for another group's, as in `deployment.apps`. */
export function qualifiedName({ apiVersion, kind }: Pick<Resource, "apiVersion" | "kind">): string {
  const { group } = splitApiVersion(apiVersion);
  return `${kind.toLowerCase()}${group && `.${group}`}`;
}
