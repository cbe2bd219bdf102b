import { ok } from "node:assert";
import type { KindConstructor } from "gen-applyconfig";
import { kindConstructor } from "../../src/builder/kind-constructor.js";
import { readCrd } from "../../src/openapi/read-crd.js";
import type { Send } from "../support/raw-request.js";
import { waitFor } from "../support/wait-for.js";
import { APPLY } from "../testing/servers.js";
import { published } from "./custom-subjects.js";
import { string, struct, type Menu } from "./menu.js";

export interface Version {
  readonly name: string;
  readonly menu: Menu;
  readonly served?: boolean;
}

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/** A CRD in a group of its own, which can be replaced while it is in use. */
export class EvolvingCrd {
  readonly #send: Send;
  readonly #group: string;
  readonly #conversion: object | undefined;
  #revision = 0;

  constructor(send: Send, group: string, conversion?: object) {
    this.#send = send;
    this.#group = `${group}.example.com`;
    this.#conversion = conversion;
  }

  /** Gives the served kinds, as generated now, once the server uses and publishes them. The first is stored. */
  async publish(versions: readonly Version[]): Promise<KindConstructor[]> {
    const marker = `revision-${++this.#revision}`;
    const crd = this.#definition(versions, marker);
    const reply = await this.#send("PATCH", `${CRDS}/things.${this.#group}?fieldManager=admin`, crd, APPLY);
    ok(reply.status < 300, reply.text);
    for (const { name, served = true } of versions) {
      await waitFor(`${name} of ${this.#group}`, async () => (await this.#isInForce(name, marker)) === served);
    }
    return readCrd(crd).map((kind) => kindConstructor(kind));
  }

  async remove(): Promise<void> {
    await this.#send("DELETE", `${CRDS}/things.${this.#group}`);
  }

  /** The marker is the only value that the field of that name takes, which shows whether this revision is in use. */
  #definition(versions: readonly Version[], marker: string) {
    const schemaOf = (menu: Menu) =>
      struct({ ...(published(menu) as Menu).properties, marker: { ...string, enum: [marker] } });
    return {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `things.${this.#group}` },
      spec: {
        group: this.#group,
        scope: "Namespaced",
        names: { kind: "Thing", plural: "things" },
        ...(this.#conversion && { conversion: this.#conversion }),
        versions: versions.map(({ name, menu, served = true }, index) => ({
          ...{ name, served, storage: index === 0, subresources: { status: {} } },
          schema: { openAPIV3Schema: schemaOf(menu) },
        })),
      },
    };
  }

  /** Undefined while the server's parts disagree. */
  async #isInForce(version: string, marker: string): Promise<boolean | undefined> {
    const apiVersion = `${this.#group}/${version}`;
    const probe = { apiVersion, kind: "Thing", metadata: { name: "probe" }, marker };
    const signs = [
      (await this.#send("POST", `/apis/${apiVersion}/namespaces/default/things?dryRun=All`, probe)).status === 201,
      (await this.#send("GET", `/apis/${this.#group}`)).text.includes(apiVersion),
      (await this.#send("GET", `/openapi/v3/apis/${apiVersion}`)).text.includes(marker),
    ];
    return signs.every((sign) => sign === signs[0]) ? signs[0] : undefined;
  }
}
