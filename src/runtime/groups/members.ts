import { isPromise, refuseArgument } from "../../base/arguments.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { jsonEqual, type Json } from "../../base/json.js";
import { definedBy, defines } from "../../cluster/crds.js";
import type { Resource } from "../../cluster/discovery.js";
import { describeObject, isCrd, objectKey } from "../../cluster/identity.js";
import { intentIn, withPreconditions, type Intent } from "../intent/intent.js";
import type { Parts } from "../operations/parts.js";
import { withBlanks } from "../quirks/blank-values.js";
import type { Given, Member } from "./group.js";
import type { ApplyAllOptions } from "./types.js";

/** Places every config before anything is written. An exact repeat gives the same member, and two that differ are refused. */
export async function readMembers(
  { discovery }: Parts<"discovery">,
  given: readonly Given[],
  options: Pick<ApplyAllOptions, "createOnly" | "recreate" | "signal">,
): Promise<Member[]> {
  const crds = given.filter(({ intent }) => isCrd(intent.identity) && !intent.subresource);
  const definitions = crds.map(({ intent }) => definedBy(intent.body));
  const scopes = new Map<string, Pick<Resource, "namespaced"> | undefined>();
  const seen = new Map<string, Member>();
  const members: Member[] = [];
  for (const { config, intent, path } of given) {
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
      namespace: namespaced ? (namespace ?? (await discovery.defaultNamespace())) : undefined,
    };

    const key = objectKey(identity);
    const target = `${key}/${intent.subresource ?? ""}`;
    const earlier = seen.get(target);
    if (earlier) {
      members.push(earlier);
      if (jsonEqual(contentOf(earlier.intent), contentOf(intent))) continue;
      const problem = "They differ, and each would remove the other's fields, so merge them into one.";
      throw new InvalidConfigError("", `There are two configs for ${describeObject(identity)}. ${problem}`);
    }
    const chosen = (option: "createOnly" | "recreate"): boolean =>
      !intent.subresource &&
      isPicked(option, options[option], typeof options[option] === "function" && config.toJSON());
    const member = {
      config,
      intent,
      path,
      identity,
      key,
      createOnly: chosen("createOnly"),
      recreate: chosen("recreate"),
    };
    seen.set(target, member);
    members.push(member);
  }
  return members;
}

/** All that an intent asks for, whether or not it names the default namespace. */
function contentOf(intent: Intent): Json {
  const { body, blanks, preconditions } = intentIn(intent, undefined);
  return withPreconditions(withBlanks(body, blanks), preconditions);
}

/** Whether an option that is true, false or a predicate picks an object. */
export function isPicked(
  option: string,
  choice: boolean | ((object: never) => boolean) | undefined,
  object: unknown,
): boolean {
  return typeof choice === "function" ? verdictOf(option, choice(object as never)) : choice === true;
}

/** What a user's predicate said. An async one would say yes to everything. */
export function verdictOf(option: string, answer: unknown): boolean {
  return isPromise(answer) ? refuseArgument(option, "a function that returns true or false", answer) : Boolean(answer);
}
