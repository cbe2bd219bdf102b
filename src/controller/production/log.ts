import { types } from "node:util";
import type { Environment } from "../../base/environment.js";
import { listMember, member, type JsonObject } from "../../base/json.js";
import { callHook, firstFew, messageOf } from "../../base/messages.js";
import { printable } from "../../base/printable.js";
import { oncePerText } from "../../base/warn.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import { ExpiringCache } from "../../cluster/expiring-cache.js";
import { describeObject, isSecret, metaText, ONLY_IF_ABSENT } from "../../cluster/identity.js";
import { maskText } from "../../runtime/writer/mask-secrets.js";
import type { Write } from "../../runtime/writer/observer.js";
import { differingPaths, untyped } from "../objects.js";
import type { Logger, OperatorOptions, ReconcileCause } from "../types.js";

const PATHS_SHOWN = 20;
/** A server may repeat a warning with every reply, and a second outage has the words of the first. */
const REPEAT_WARNING_AFTER = 60_000;
const REMEMBERED_WARNINGS = 1000;

type Level = "debug" | "info" | "warn" | "error";

/** Where an operator's lines, warnings and errors go. It says nothing of its own accord until it is on. */
export class Log {
  /** With a `logger`, and under `run`. */
  isOn: boolean;
  readonly logger: Logger;
  readonly environment: Environment;
  readonly #hooks: Pick<OperatorOptions, "onError" | "onWarning">;
  readonly #emitWarning = oncePerText((text) => process.emitWarning(text, "KubernetesWarning"));
  readonly #recentWarnings: ExpiringCache<true>;

  constructor(options: OperatorOptions, environment: Environment, byDefault: Logger) {
    this.isOn = options.logger !== undefined;
    this.logger = options.logger ?? byDefault;
    this.environment = environment;
    this.#hooks = options;
    this.#recentWarnings = new ExpiringCache(REMEMBERED_WARNINGS, REPEAT_WARNING_AFTER, environment.clock);
  }

  write(level: Level, fields: object, message: string, logger = this.logger): void {
    if (this.isOn) callHook("logger", () => logger[level](fields, message));
  }

  readonly warning = (message: string): unknown => {
    const { onWarning } = this.#hooks;
    if (!this.isOn && !onWarning) this.#emitWarning(message);
    if (this.isOn && !this.#recentWarnings.get(message)) {
      this.#recentWarnings.set(message, true);
      this.write("warn", {}, message);
    }
    return onWarning?.(message);
  };

  /** Tells the user what was thrown while an object was being handled. */
  failure(thrown: unknown, object: ClusterObject, during?: ReconcileLog): void {
    const { kind } = object;
    const { name, namespace } = object.metadata;
    const { onError } = this.#hooks;
    const isError = thrown instanceof Error || types.isNativeError(thrown);
    const error = isError ? thrown : new Error(messageOf(thrown), { cause: thrown });
    callHook("onError", onError, error, { kind, name, namespace });
    const mask = (text: string): string =>
      during?.mask(text) ?? (isSecret(object) ? maskText(text, [untyped(object)]) : text);
    const [subject, words] = [describeObject({ kind, name, namespace }), mask(`${error.name}: ${error.message}`)];
    if (this.isOn) {
      // Only words: the other members of an error may hold a request, with its credentials.
      const fields = { causes: during?.causes, error: words, stack: error.stack && mask(error.stack) };
      this.write("error", fields, `${subject} failed`, during?.logger);
    } else if (!onError) console.error(`${subject}: ${printable(words.split("\n").join(" "))}`);
  }
}

/** The lines of one reconcile. */
export class ReconcileLog {
  readonly causes: readonly ReconcileCause[];
  readonly #log: Log;
  readonly #controller: string;
  readonly #owner: ClusterObject;
  readonly #secrets = new Set<JsonObject>();
  #logger: Logger | undefined;

  constructor(log: Log, controller: string, owner: ClusterObject, causes: readonly ReconcileCause[]) {
    this.#log = log;
    this.#controller = controller;
    this.#owner = owner;
    this.causes = causes;
    this.saw(owner);
  }

  get logger(): Logger {
    const { logger, environment } = this.#log;
    const { name, namespace } = this.#owner.metadata;
    callHook("logger", () => {
      this.#logger ??= logger.child({
        controller: this.#controller,
        object: namespace ? `${namespace}/${name}` : name,
        reconcileID: environment.random.uuid(),
      });
    });
    return this.#logger ?? logger;
  }

  /**
   * Takes an object, or what holds some: a result, an event or an iterator's step. The values of a Secret among them are
   * kept out of what this reconcile reports, since any error may quote them.
   */
  readonly saw = <Found>(found: Found): Found => {
    if (typeof found !== "object" || found === null) return found;
    if (isSecret(found)) this.#secrets.add(found as JsonObject);
    else if (!("metadata" in found)) {
      for (const inner of [member(found, "object"), member(found, "value"), ...listMember(found, "results")])
        this.saw(inner);
    }
    return found;
  };

  mask(text: string): string {
    return this.#secrets.size > 0 ? maskText(text, [...this.#secrets]) : text;
  }

  wrote(write: Write): void {
    this.saw(write.after);
    if (!this.#log.isOn) return;
    const { ref, verb, followed } = write;
    const done = followed === ONLY_IF_ABSENT ? "Created" : DONE[verb];
    const target = ref.subresource ? `the ${ref.subresource} of ${describeObject(ref)}` : describeObject(ref);
    const details = done === "Created" || verb === "delete" ? {} : detailsOf(write);
    this.#log.write("info", { causes: this.causes, ...details }, `${done} ${target}`, this.logger);
  }

  ended(result: string, duration: number): void {
    if (!this.#log.isOn) return;
    this.#log.write(
      "debug",
      { causes: this.causes, result, duration: Math.round(duration) },
      "Reconciled",
      this.logger,
    );
  }
}

const DONE = { apply: "Applied", create: "Created", patch: "Patched", delete: "Deleted" } as const;

/** Paths only, and never a value. */
function detailsOf({ ref, verb, before, after, applied }: Write): object {
  const notSkipped = applied?.notSkipped;
  if (!before || !after || ref.subresource === "scale") return { notSkipped };
  const paths = differingPaths(ref.schema, before, after);
  // The patch that takes the last finalizer off deletes the object, and its reply has no new version.
  const isLast = verb === "patch" && paths.length > 0;
  if (isLast || metaText(before, "resourceVersion") !== metaText(after, "resourceVersion")) {
    return { changed: paths.length > 0 ? firstFew(paths, PATHS_SHOWN) : ["metadata.managedFields"], notSkipped };
  }
  // The server stores something else than was sent, as it does behind a webhook.
  const differs = applied && differingPaths(ref.schema, after, applied.body, "written");
  return { changed: [], notSkipped, storedOtherwise: differs?.length ? firstFew(differs, PATHS_SHOWN) : undefined };
}
