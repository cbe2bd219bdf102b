import { kindConstructor } from "../builder/kind-constructor.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import type { Applier } from "./applier.js";
import { apply } from "./apply/apply.js";
import { Connection } from "./connection.js";
import { kindOf } from "./kind-of.js";
import { refuseMisspelt, type ApplierOptions } from "./options.js";
import { addFinalizer, removeFinalizer } from "./ownership/finalizers.js";
import { migrate } from "./ownership/migrate.js";
import { release } from "./ownership/release.js";
import { diff } from "./plan/diff.js";
import { applyAll } from "./sets/apply-all.js";
import { readIntent, type Intent } from "./wire/intent.js";

/** Makes an applier. It connects on first use, by `kubeConfig`, `KUBECONFIG`, `~/.kube/config` or the pod's account. */
export function createApplier(applierOptions: ApplierOptions): Applier {
  const connection = new Connection(applierOptions);
  const intentOf = (config: unknown): Intent => readIntent(config, connection.settings.fillAtomicDefaults);
  // Each method is async, so that bad input rejects instead of throwing. A reply is taken to have its kind's type.
  return {
    apply: async (config, options = {}) => typed(apply(connection, intentOf(config), options)),
    applyAll: (configs, options = {}) => applyAll(connection, configs, options),
    diff: async (config, options = {}) => diff(connection, intentOf(config), options),
    async get(constructor, name, namespace, { signal } = {}) {
      const kind = kindOf(constructor);
      return typed(connection.objects.get(await connection.locate({ ...kind, name, namespace }, kind, signal), signal));
    },
    async *list(constructor, namespace, { labelSelector, signal } = {}) {
      const { apiVersion, kind, plural, namespaced } = kindOf(constructor);
      if (!namespaced && namespace !== undefined)
        throw new InvalidConfigError("namespace", `${kind} is cluster-scoped.`);
      yield* connection.objects.list(
        { apiVersion, kind, plural, namespace },
        { labelSelector, signal },
      ) as AsyncIterable<never>;
    },
    async delete(constructor, name, namespace, options = {}) {
      refuseMisspelt(options);
      const kind = kindOf(constructor);
      return connection.inTurn({ ...kind, name, namespace }, kind, options.signal, (ref) =>
        connection.delete(ref, options),
      );
    },
    migrate: async (kind, live, options) => typed(migrate(connection, kindOf(kind), live, { ...options })),
    release: async (kind, live, paths, options = {}) => typed(release(connection, kindOf(kind), live, paths, options)),
    addFinalizer: async (live, name, options = {}) => typed(addFinalizer(connection, live, name, options)),
    removeFinalizer: async (live, name, options = {}) => typed(removeFinalizer(connection, live, name, options)),
    kind: async (apiVersion, kind, { signal } = {}) => (
      connection.schemas.forget({ apiVersion, kind }),
      kindConstructor(await connection.schemas.require({ apiVersion, kind }, signal))
    ),
    stats: () => ({ ...connection.counts, remembered: connection.memory.size }),
    close: () => connection.api.close(),
  };
}

function typed(result: Promise<unknown>): Promise<never> {
  return result as Promise<never>;
}
