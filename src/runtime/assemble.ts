import { InvalidConfigError } from "../base/invalid-config-error.js";
import { oncePerText } from "../base/warn.js";
import { Discovery } from "../cluster/discovery.js";
import { Locator } from "../cluster/locator.js";
import { Objects } from "../cluster/objects.js";
import { Schemas } from "../cluster/schemas.js";
import type { Api } from "../http/api.js";
import type { ApplierOptions } from "./intent/options.js";
import { Tables } from "./intent/tables.js";
import type { Parts } from "./operations/parts.js";
import { Memory } from "./skip/memory.js";
import { Skipper } from "./skip/skipper.js";
import { ServerSide } from "./strategy/server-side.js";
import { ServerSupport } from "./strategy/server-support.js";
import { needsOwnership, ThreeWay } from "./strategy/three-way.js";
import { WriteLog } from "./writer/write-log.js";
import { Writer } from "./writer/writer.js";

/** Makes an applier's parts, and gives each the others that it needs. The strategy is chosen here, and only here. */
export function assemble(api: Api, options: ApplierOptions): Parts & { readonly memory: Memory } {
  const { namespace, lastAppliedAnnotation, force = true, migrateFrom = [] } = options;
  const threeWay = options.strategy === "three-way";
  if (threeWay && !force) throw needsOwnership("force");
  if (threeWay && migrateFrom.length > 0) throw needsOwnership("migrateFrom");
  if (!threeWay && lastAppliedAnnotation !== undefined) {
    throw new InvalidConfigError("lastAppliedAnnotation", 'only strategy: "three-way" keeps an annotation.');
  }

  const warn = oncePerText(api.warn);
  const { maxEntries = 10_000, maxAge = 3_600_000 } = options.memory ?? {};
  const objects = new Objects(api);
  const discovery = new Discovery(api);
  const locator = new Locator(discovery, async () => namespace ?? api.defaultNamespace());
  const schemas = new Schemas(api, discovery);
  const tables = new Tables(schemas, warn);
  const support = new ServerSupport(api);
  const memory = new Memory(maxEntries, maxAge);
  const writer = new Writer({ objects, log: new WriteLog(maxEntries), warn: api.warn }, locator);
  const strategy = threeWay
    ? new ThreeWay(tables, support, lastAppliedAnnotation ?? "gen-applyconfig/last-applied")
    : new ServerSide({ support, tables, warn }, new Skipper(memory, tables));
  const counts = { sent: 0, skipped: 0 };
  return { api, reader: objects, writer, strategy, discovery, locator, schemas, tables, support, counts, warn, memory };
}
