import { anyText, isPromise, isRecord, oneOf, refuseArgument } from "../../base/arguments.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { JsonObject } from "../../base/json.js";
import { messageOf } from "../../base/messages.js";
import { brief, printable } from "../../base/printable.js";
import { describeObject, isSecret } from "../../cluster/identity.js";
import { identityOf } from "../intent/live-object.js";
import type { Readiness, ReadinessRule } from "../intent/readiness-rule.js";

const statusWord = /*@__PURE__*/ oneOf("ready", "progressing", "failed", "terminating");

/** One rule that asks the call's, and then the applier's. One object of options may have given both. */
export function combineRules(
  ofCall: ReadinessRule | undefined,
  ofApplier: ReadinessRule | undefined,
): ReadinessRule | undefined {
  if (!ofCall || !ofApplier || ofCall === ofApplier) return ofCall ?? ofApplier;
  return (object) => {
    const answer = ofCall(object);
    return answer === undefined ? ofApplier(object) : answer;
  };
}

/** What a user's rule says. If it throws, or says anything but a verdict or undefined, this throws an `InvalidConfigError`. */
export function askRule(rule: ReadinessRule, object: JsonObject): Readiness | undefined {
  const call = (): string => `readiness(${describeObject(identityOf(object))})`;
  let answer: unknown;
  try {
    answer = rule(object as Parameters<ReadinessRule>[0]);
  } catch (cause) {
    // A parser's error quotes its input.
    if (isSecret(object))
      throw new InvalidConfigError(call(), "it threw. The error is left out, as it may quote the Secret.");
    throw Object.assign(new InvalidConfigError(call(), `it threw: ${printable(brief(messageOf(cause), 500))}`), {
      cause,
    });
  }
  if (answer === undefined) return undefined;
  if (isPromise(answer)) {
    // Nobody else holds it, so its rejection would end the process.
    Promise.resolve(answer).catch(() => undefined);
    throw new InvalidConfigError(
      call(),
      "it returned a Promise. It must judge by the object alone, and cannot be async.",
    );
  }
  if (!isRecord(answer)) refuseArgument(call(), "it to return { status, message } or undefined", answer);
  const path = call();
  return { status: statusWord(answer.status, `${path}.status`), message: anyText(answer.message, `${path}.message`) };
}
