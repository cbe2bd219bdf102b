import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { customSubject } from "../differential/custom-subjects.js";
import { integer, list, open, string, struct, type Menu } from "../differential/menu.js";
import type { RawReply } from "../support/raw-request.js";
import { onBothServers, type AnyKind, type TestNamespace } from "./both-servers.js";
import { APPLY, ownersOf } from "./servers.js";

const pair = struct({ a: integer, b: string });
const lenient = customSubject(
  "Lenient",
  struct({ open: open(struct({ pair, pairs: list(pair) })), pair, bare: { type: "object" } }),
  {},
);

const withStatus = (name: string, status: Menu) => customSubject(name, pair, { status: {} }, status);
const phase = struct({ phase: { ...string, default: "Pending" }, count: integer });
const [defaulted, defaultedWithin] = [withStatus("Defaulted", { ...phase, default: {} }), withStatus("Within", phase)];

function apply(ns: TestNamespace, kind: AnyKind, content: object, subresource = ""): Promise<RawReply> {
  const body = { apiVersion: kind.apiVersion, kind: kind.kind, metadata: { name: "w" }, ...content };
  return ns.send("PATCH", `${ns.path(kind, "w")}${subresource}?fieldManager=a`, body, APPLY);
}

function web(pod: object, container: object = {}) {
  const [labels, containers] = [{ app: "w" }, [{ name: "c", image: "i", ...container }]];
  return {
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers, ...pod } } },
  };
}

onBothServers(
  { kinds: [Deployment, ConfigMap], crds: [lenient.crd!, defaulted.crd!, defaultedWithin.crd!] },
  (newNamespace) => {
    test.each([
      ["a status that has a default is first stored by the write after the create", defaulted, 2, { phase: "Pending" }],
      ["a default inside an absent status causes no write", defaultedWithin, 1, undefined],
    ])("%s", async (_title, { constructor }, writes, status) => {
      const ns = await newNamespace();
      const replies = [];
      for (let count = 0; count < 3; count++) replies.push((await apply(ns, constructor, { spec: { a: 1 } })).body);
      expect(new Set(replies.map(({ metadata }) => metadata.resourceVersion)).size).toBe(writes);
      expect(replies.map((reply) => [reply.status, reply.metadata.generation])).toEqual(Array(3).fill([status, 1]));
      const { body } = await apply(ns, constructor, { status: { count: 1 } }, "/status");
      expect([body.status, ownersOf(body)["a (status)"]]).toEqual([{ count: 1, phase: "Pending" }, ["status.count"]]);
    });

    test("serviceAccount keeps a dropped serviceAccountName alive", async () => {
      const ns = await newNamespace();
      const accounts = async (pod: object) => {
        const { spec } = (await apply(ns, Deployment, web(pod))).body.spec.template;
        return [spec.serviceAccountName, spec.serviceAccount];
      };
      expect(await accounts({ serviceAccountName: "a" })).toEqual(["a", "a"]);
      expect(await accounts({ serviceAccountName: "b" })).toEqual(["b", "b"]);
      expect(await accounts({})).toEqual(["b", "b"]);
      expect(await accounts({ serviceAccountName: "", serviceAccount: "" })).toEqual([undefined, undefined]);
      expect(await accounts({ serviceAccount: "c" })).toEqual(["c", "c"]);
    });

    test("a null entry or item of a built-in kind is stored as its zero value", async () => {
      const ns = await newNamespace();
      expect((await apply(ns, ConfigMap, { data: { k: null } })).body.data).toEqual({ k: "" });
      const pod = { nodeSelector: { k: null }, securityContext: { supplementalGroups: [null] } };
      const { body } = await apply(ns, Deployment, web(pod, { args: [null], resources: { limits: { cpu: null } } }));
      expect(body.spec.template.spec).toMatchObject({
        nodeSelector: { k: "" },
        securityContext: { supplementalGroups: [0] },
        containers: [{ args: [""], resources: { limits: { cpu: "0" } } }],
      });
    });

    test("below an object that keeps unknown fields, a typed one takes them too, and prunes them", async () => {
      const [ns, Lenient] = [await newNamespace(), lenient.constructor];
      const strays = { pair: { a: 1, stray: 1, nothing: null }, pairs: [{ a: 1, stray: 1 }], kept: null };
      const { body } = await apply(ns, Lenient, { spec: { open: strays, bare: { stray: 1 } } });
      expect(body.spec).toEqual({ open: { pair: { a: 1 }, pairs: [{ a: 1 }], kept: null }, bare: {} });
      expect(ownersOf(body).a).toEqual(expect.arrayContaining(["spec.open.pair.stray", "spec.bare.stray"]));
      expect((await apply(ns, Lenient, { spec: { pair: { stray: 1 } } })).text).toContain(
        "field not declared in schema",
      );
      expect((await apply(ns, Lenient, { spec: { open: { pair: { b: null } } } })).status).toBe(422);
    });
  },
);
