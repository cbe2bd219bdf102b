import { InvalidConfigError } from "../../../base/invalid-config-error.js";
import { parseJson } from "../../../base/json-text.js";
import { canonicalJson, isObject, member, type JsonObject } from "../../../base/json.js";
import { isSecret } from "../../../cluster/identity.js";
import { fieldStep, formatPath } from "../../../fieldpath/path.js";
import { nameDigest } from "../../intent/field-manager.js";

const MAX_ANNOTATION_BYTES = 262_144;

/**
 * The annotations in which the three-way strategy keeps each manager's last intent. The first manager uses the
 * configured key, and signs it in `KEY-by`; any other uses `KEY-<digest of its name>`. An unsigned annotation was left
 * by an earlier tool and passes to whoever comes first. This layout is stored on objects, so it must never change.
 */
export class LastApplied {
  readonly #annotations: JsonObject;
  readonly #base: string;
  readonly #manager: string;
  readonly #key: string;

  constructor(stored: JsonObject | undefined, base: string, manager: string) {
    const annotations = member(stored?.metadata, "annotations");
    this.#annotations = isObject(annotations) ? annotations : {};
    this.#base = base;
    this.#manager = manager;
    const ownKey = suffixed(base, nameDigest(manager));
    const signedBy = member(this.#annotations, suffixed(base, "by")) ?? manager;
    this.#key = signedBy === manager && member(this.#annotations, ownKey) === undefined ? base : ownKey;
  }

  ours(): JsonObject | undefined {
    return member(this.#annotations, this.#key) === undefined ? undefined : this.#read(this.#key);
  }

  others(): JsonObject[] {
    const isIntent = (key: string): boolean =>
      key === this.#base || key === suffixed(this.#base, /[\da-f]{10}$/.exec(key)?.[0] ?? "?");
    return Object.keys(this.#annotations)
      .filter((key) => key !== this.#key && isIntent(key))
      .map((key) => this.#read(key));
  }

  /** The object with the intent recorded on it. The text is canonical: any change of it raises a Deployment's generation. */
  record(object: JsonObject, intent: JsonObject): JsonObject {
    const metadata = object.metadata as JsonObject;
    const annotations = {
      ...(isObject(metadata.annotations) && metadata.annotations),
      [this.#key]: canonicalJson(withoutSecretValues(intent)),
      ...(this.#key === this.#base && { [suffixed(this.#base, "by")]: this.#manager }),
    };
    const text = Object.entries(annotations as Record<string, string>).flat();
    if (Buffer.byteLength(text.join("")) > MAX_ANNOTATION_BYTES) {
      const limit = `a server allows an object ${MAX_ANNOTATION_BYTES} bytes of annotations`;
      throw new InvalidConfigError(pathOf(this.#key), `the config is too large for the three-way strategy: ${limit}.`);
    }
    return { ...object, metadata: { ...metadata, annotations } };
  }

  #read(key: string): JsonObject {
    try {
      const intent = parseJson(this.#annotations[key] as string);
      if (isObject(intent)) return intent;
    } catch {
      // The parser's message would quote the text, which another tool may have filled with a Secret's values.
    }
    throw new InvalidConfigError(pathOf(key), "the stored annotation is not a JSON object. Remove it to start afresh.");
  }
}

function pathOf(key: string): string {
  return formatPath(["metadata", "annotations", key].map(fieldStep));
}

/** The name part of an annotation key may have 63 characters. */
function suffixed(key: string, suffix: string): string {
  return `${key.slice(0, key.indexOf("/") + 1 + 62 - suffix.length)}-${suffix}`;
}

/** Only the keys are needed to tell what a later intent drops. */
function withoutSecretValues(intent: JsonObject): JsonObject {
  if (!isSecret(intent) || !isObject(intent.data)) return intent;
  return { ...intent, data: Object.fromEntries(Object.keys(intent.data).map((key) => [key, ""])) };
}
