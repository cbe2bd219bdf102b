import type { KindConstructor } from "gen-applyconfig";
import type { Send } from "../../support/raw-request.js";
import { withCachedDocuments } from "../appliers.js";
import { builtInSubjects, treacherousSubjects } from "../built-in-subjects.js";
import { randomField, SPECS, status } from "../custom-subjects.js";
import { EvolvingCrd, type Version } from "../evolving-crd.js";
import type { Manifest } from "../intents.js";
import { metadata, struct, type Menu } from "../menu.js";
import { Random } from "../random.js";
import type { Subject } from "../subject.js";
import { upgraded, UPGRADES } from "./upgrades.js";
import { withSpecMoved, type Webhooks } from "./webhooks.js";

/** The kind that a batch of sequences works on, as it is before and after an upgrade of its CRD. */
export interface Setting {
  readonly title: string;
  /** Values are made for its first version. */
  readonly subject: Subject;
  /** One for each API version, as generated at the start. */
  readonly kinds: readonly KindConstructor[];
  /** As generated after the upgrade. Undefined until then. */
  regenerated: readonly KindConstructor[] | undefined;
  send: Send;
  atVersion(manifest: Manifest, kind: KindConstructor): Manifest;
  upgrade(): Promise<void>;
  remove(): Promise<void>;
}

const BUILT_IN = [...builtInSubjects, ...treacherousSubjects];
const VERSIONING = ["one version", "two versions", "a conversion webhook"] as const;
/** Every fourth setting is of a built-in kind, and the others take turns through these. */
const CHANGES = [
  "merge rules",
  undefined,
  "new defaults",
  "merge rules",
  "changed defaults",
  "merge rules",
  "removed fields",
] as const;

export async function createSetting(real: Send, webhooks: Webhooks, index: number): Promise<Setting> {
  const nothing = async () => {};
  if (index % 4 === 3) {
    const subject = BUILT_IN[Math.floor(index / 4) % BUILT_IN.length]!;
    const [title, kinds, send] = [subject.constructor.kind, [subject.constructor], withCachedDocuments(real)];
    const atVersion = (manifest: Manifest) => manifest;
    return { title, subject, kinds, regenerated: undefined, send, atVersion, upgrade: nothing, remove: nothing };
  }

  const random = new Random(-index - 1);
  const [versioning, change] = [VERSIONING[index % 4]!, CHANGES[index % CHANGES.length]];
  const moves = versioning === "a conversion webhook";
  const [shape, spec] = random.pick([
    ...Object.entries(SPECS),
    ["Random", struct({ x: randomField(random, 3), y: randomField(random, 2) })] as const,
  ]);
  const versionsOf = (spec: Menu): Version[] => [
    { name: "v1", menu: struct({ metadata, spec, status }) },
    ...(versioning === "one version"
      ? []
      : [{ name: "v2", menu: struct(withSpecMoved({ metadata, spec, status }, moves)) }]),
  ];
  const crd = new EvolvingCrd(real, `setting${index}`, moves ? webhooks.conversion : undefined);
  const kinds = await crd.publish(versionsOf(spec));
  return {
    title: [shape, versioning, change ?? "no upgrade"].join(", "),
    subject: { constructor: kinds[0]!, menu: versionsOf(spec)[0]!.menu },
    kinds,
    regenerated: undefined,
    send: withCachedDocuments(real),
    atVersion: (manifest, { apiVersion }) => ({
      ...withSpecMoved(manifest, moves && apiVersion.endsWith("/v2")),
      apiVersion,
    }),
    async upgrade() {
      if (!change) return;
      this.regenerated = await crd.publish(versionsOf(upgraded(spec, (menu) => UPGRADES[change](menu, random))));
      this.send = withCachedDocuments(real);
    },
    remove: () => crd.remove(),
  };
}
