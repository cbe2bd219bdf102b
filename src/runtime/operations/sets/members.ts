import { isPromise, refuseArgument } from "../../../base/arguments.js";
import { InvalidConfigError } from "../../../base/invalid-config-error.js";
import type { Applicable } from "../../../builder/resource-types.js";
import type { Resource } from "../../../cluster/discovery.js";
import { describeObject, isCrd, objectKey, type Identity } from "../../../cluster/identity.js";
import type { Intent } from "../../intent/intent.js";
import type { Parts } from "../parts.js";
import { definedBy, defines } from "./crds.js";
import type { ApplyAllOptions, PlainConfig } from "./types.js";

/** A config, and what it sends. */
export interface Given {
  readonly config: Applicable<unknown>;
  readonly intent: Intent;
}

/** One config of an `applyAll`. */
export interface Member extends Given {
  /** With the namespace that it will have. */
  readonly identity: Identity;
  /** The same for every version of its object, and for its subresources. */
  readonly key: string;
  readonly createOnly: boolean;
  readonly recreate: boolean;
}

/** Places every config before anything is written, and refuses two for the same thing. */
export async function readMembers(
  { discovery, locator }: Parts<"discovery" | "locator">,
  given: readonly Given[],
  options: Pick<ApplyAllOptions, "createOnly" | "recreate" | "signal">,
): Promise<Member[]> {
  const crds = given.filter(({ intent }) => isCrd(intent.identity) && !intent.subresource);
  const definitions = crds.map(({ intent }) => definedBy(intent.body));
  const scopes = new Map<string, Pick<Resource, "namespaced"> | undefined>();
  const seen = new Set<string>();
  const members: Member[] = [];
  for (const { config, intent } of given) {
    const { apiVersion, kind, name, namespace } = intent.identity;
    const type = `${apiVersion} ${kind}`;
    if (!scopes.has(type)) {
      const known = definitions.find((definition) => defines(definition, intent.identity)) ?? intent.kind;
      scopes.set(type, known ?? (await discovery.find(intent.identity, options.signal)));
    }
    const namespaced = scopes.get(type)?.namespaced ?? namespace !== undefined;
    const identity = {
      apiVersion,
      kind,
      name,
      namespace: namespaced ? (namespace ?? (await locator.defaultNamespace())) : undefined,
    };

    const key = objectKey(identity);
    const target = `${key}/${intent.subresource ?? ""}`;
    if (seen.has(target)) {
      const problem = "Each would remove the other's fields, so merge them into one.";
      throw new InvalidConfigError("", `There are two configs for ${describeObject(identity)}. ${problem}`);
    }
    seen.add(target);
    const chosen = (option: "createOnly" | "recreate"): boolean => {
      const choice = intent.subresource ? false : (options[option] ?? false);
      return typeof choice === "boolean" ? choice : verdictOf(option, choice(config.toJSON() as PlainConfig));
    };
    members.push({ config, intent, identity, key, createOnly: chosen("createOnly"), recreate: chosen("recreate") });
  }
  return members;
}

/** What a user's predicate said. An async one would say yes to everything. */
export function verdictOf(option: string, answer: unknown): boolean {
  return isPromise(answer) ? refuseArgument(option, "a function that returns true or false", answer) : Boolean(answer);
}
