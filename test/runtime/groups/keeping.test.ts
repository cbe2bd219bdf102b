// What a set may delete or overwrite, and what it may not.
import { ApplyAllError, ApplyConflictError, controllerRef, unstructured, type Transport } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import {
  ConfigMap,
  Endpoints,
  Namespace,
  PersistentVolumeClaim,
  Pod,
  Secret,
  Service,
  ServiceAccount,
} from "gen-applyconfig/k8s/core/v1";
import { Ingress, NetworkPolicy } from "gen-applyconfig/k8s/networking.k8s.io/v1";
import { ClusterRole, ClusterRoleBinding, Role, RoleBinding } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { ENVIRONMENT } from "../../../src/base/environment.js";
import { Link } from "../../controller/link.js";
import { crdOf as gadgetCrdOf } from "../../differential/groups/slots.js";
import { constructorOf, crdOf, crds, object, Trait } from "../../scenarios/kinds.js";
import { failureOf, managersOf, resultOf, World } from "../../scenarios/world.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { waitFor } from "../../support/wait-for.js";

const RBAC = "rbac.authorization.k8s.io";
const names = (objects: readonly { name: string }[]) => objects.map(({ name }) => name);
const claim = (name: string, namespace: string) =>
  PersistentVolumeClaim(name, namespace).withSpec({
    accessModes: ["ReadWriteOnce"],
    resources: { requests: { storage: "1Gi" } },
  });

describeOnCluster("the rule for deleting", { controllers: true, crds }, (cluster) => {
  async function setUp() {
    const world = await World.on(cluster());
    const { ns } = world;
    const isAlive = async (...what: Parameters<World["read"]>) =>
      (await world.read(...what))?.metadata.deletionTimestamp === undefined &&
      (await world.read(...what)) !== undefined;
    return {
      world,
      ns,
      isAlive,
      applier: world.applier("app"),
      prune: { applySet: "web", namespace: ns },
      map: (name: string) => ConfigMap(name, ns),
    };
  }

  /** An applier of the user who is named after the namespace. */
  function asUser(world: World) {
    const { transport: real } = cluster();
    const transport: Transport = {
      request: (request) => real.request({ ...request, headers: { ...request.headers, "impersonate-user": world.ns } }),
    };
    return world.applier("app", { transport, retry: { initialDelay: 20 } });
  }
  const bindingOf = (user: string) => ({
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: user },
    subjects: [{ apiGroup: RBAC, kind: "User", name: user }],
  });
  const mayDoAll = (...resources: string[]) => [
    { apiGroups: [""], resources, verbs: ["get", "list", "create", "patch", "delete"] },
  ];

  test.for(["server-side", "three-way"] as const)(
    "what existed before loses only the set's fields (%s)",
    async (strategy) => {
      const { world, ns, prune, map, isAlive } = await setUp();
      const applier = world.applier("app", { strategy });
      await world.create(ConfigMap, { metadata: { name: "theirs" }, data: { a: "1" } });
      await world.create(Secret, { metadata: { name: "found" }, stringData: { password: "first" } });
      await world.applier("helm").apply(world.web());
      const configs = [
        map("theirs").withData({ b: "2" }),
        Namespace(ns).withLabels({ team: "shop" }),
        Secret("found", ns).withStringData({ password: "second" }),
        Deployment("web", ns).withAnnotations({ note: "yes" }),
      ];
      const options = { prune, createOnly: ({ kind }: { kind: string }) => kind === "Secret" };
      await applier.applyAll(configs, options);
      expect(await world.writesDuring(() => applier.applyAll(configs, options))).toEqual([]);
      expect(String(await applier.diffAll([map("a")], options))).toContain(
        `${ns}/theirs would be kept. It existed before`,
      );

      const { pruned, kept } = await applier.applyAll([map("a")], options);
      expect([pruned, names(kept).sort()]).toEqual([[], ["found", ns, "theirs", "web"].sort()]);
      const [theirs, found] = [await world.read(ConfigMap, "theirs"), await world.read(Secret, "found")];
      expect([theirs.data, theirs.metadata.labels, found.data, found.metadata.annotations]).toEqual([
        { a: "1" },
        undefined,
        { password: btoa("first") },
        undefined,
      ]);
      expect((await world.read(Namespace, ns)).metadata.labels.team).toBeUndefined();
      expect(await applier.deleteSet(prune)).toMatchObject({ pruned: [{ name: "a" }], kept: [] });
      expect(await isAlive(Deployment, "web")).toBe(true);
    },
  );

  test.for(["server-side", "three-way"] as const)(
    "another's value is a conflict, until it is forced or adopted (%s)",
    async (strategy) => {
      const { world, ns, prune, map } = await setUp();
      const applier = world.applier("app", { strategy });
      for (const name of ["forced", "adopted"])
        await world.create(Secret, { metadata: { name }, stringData: { password: "theirs" } });
      const secret = (name: string) => Secret(name, ns).withStringData({ password: "hunter2" });
      const error = await failureOf(applier.applyAll([secret("forced"), map("a")], { prune }));
      expect([error, error.errors[0]]).toEqual([expect.any(ApplyAllError), expect.any(ApplyConflictError)]);
      expect(error.message).toMatch(/data.password.*adopt: true/s);
      expect([error.result.results[1].outcome, (await world.read(Secret, "forced")).data.password]).toEqual([
        "created",
        btoa("theirs"),
      ]);

      await applier.applyAll([secret("adopted")], { prune: { ...prune, adopt: true } });
      await applier.applyAll([secret("forced"), secret("adopted")], { prune, force: true });
      expect((await world.read(Secret, "forced")).data.password).toBe(btoa("hunter2"));
      expect(await applier.deleteSet(prune)).toMatchObject({
        pruned: [{ name: "adopted" }],
        kept: [{ name: "forced" }],
      });
    },
  );

  test("on a shared object, drift is repaired, but a further field is not taken, and nothing is recreated", async () => {
    const { world, applier, prune, map } = await setUp();
    await world.create(ConfigMap, { metadata: { name: "c" }, data: { theirs: "1" } });
    await applier.applyAll([map("c").withData({ ours: "1" })], { prune });
    await world.update(ConfigMap, "c", { data: { ours: "drifted" } });
    await applier.applyAll([map("c").withData({ ours: "1" })], { prune });
    const wider = map("c").withData({ ours: "1", theirs: "2" });
    expect((await applier.diffAll([wider], { prune })).plans[0]?.conflicts).toMatchObject([{ path: "data.theirs" }]);
    await expect(applier.applyAll([wider], { prune })).rejects.toThrow("adopt: true");
    await world.update(ConfigMap, "c", { immutable: true });
    await expect(applier.applyAll([wider], { prune, force: true, recreate: true })).rejects.toThrow("existed before");
    expect((await world.read(ConfigMap, "c")).data).toEqual({ ours: "1", theirs: "1" });
  });

  test("what existed before keeps its data if createOnly picks it, even with no mark of that", async () => {
    const { world, ns, applier, prune, map } = await setUp();
    const configs = [Secret("password", ns).withStringData({ password: "first" }), map("c").withData({ a: "1" })];
    await applier.applyAll(configs);
    await applier.applyAll(configs, { prune });
    const { kept } = await applier.applyAll([map("a")], { prune, createOnly: ({ kind }) => kind === "Secret" });
    expect((await world.read(Secret, "password")).data).toEqual({ password: btoa("first") });
    expect((await world.read(ConfigMap, "c")).data).toBeUndefined();
    expect(kept.map(({ name, reason }) => [name, reason.includes("loses the fields")])).toEqual([
      ["c", true],
      ["password", false],
    ]);
  });

  test("a key that another tool has applied as stringData is neither overwritten nor removed", async () => {
    const { world, ns, applier, prune, map } = await setUp();
    const secret = (password: string) => Secret("db", ns).withStringData({ password });
    const { status } = await cluster().transport.request({
      method: "PATCH",
      path: `/api/v1/namespaces/${ns}/secrets/db?fieldManager=kubectl`,
      headers: { "content-type": "application/apply-patch+yaml" },
      body: JSON.stringify({
        apiVersion: "v1",
        kind: "Secret",
        metadata: { name: "db" },
        stringData: { password: "theirs" },
      }),
    });
    expect(status).toBe(201);
    expect((await applier.diffAll([secret("ours")], { prune })).plans[0]?.conflicts).toMatchObject([
      { path: "data.password", manager: "kubectl" },
    ]);
    await expect(applier.applyAll([secret("ours")], { prune })).rejects.toThrow(/data.password.*adopt: true/s);

    await applier.applyAll([secret("theirs").withStringData({ extra: "1" })], { prune });
    await applier.applyAll([map("a")], { prune });
    expect((await world.read(Secret, "db")).data).toEqual({ password: btoa("theirs") });
  });

  test("what the set alone holds up stays whole", async () => {
    const { world, applier, prune, isAlive } = await setUp();
    await applier.apply(world.web());
    await applier.applyAll([world.web()], { prune });
    expect(names((await applier.deleteSet(prune)).kept)).toEqual(["web"]);
    expect([await isAlive(Deployment, "web"), (await world.read(Deployment, "web")).metadata.labels]).toEqual([
      true,
      undefined,
    ]);
  });

  test.for(["server-side", "three-way"] as const)(
    "a spec that nobody else wrote is not emptied, which would make a policy shut out every pod (%s)",
    async (strategy) => {
      const { world, ns, prune, map } = await setUp();
      const applier = world.applier("app", { strategy });
      const spec = { podSelector: { matchLabels: { app: "web" } }, ingress: [{ ports: [{ port: 80 }] }] };
      const policy = NetworkPolicy("web", ns).withSpec(spec);
      await applier.apply(policy);
      await applier.applyAll([policy], { prune });
      const { kept } = await applier.applyAll([map("a")], { prune });
      const stored = await world.read(NetworkPolicy, "web");
      expect(stored.spec).toMatchObject(spec);
      expect(stored.metadata.labels).toBeUndefined();
      expect(kept).toMatchObject([{ name: "web", reason: expect.stringContaining("is left as it is") as unknown }]);
    },
  );

  test("data stays a member until deleteData picks it, or the set is deleted", async () => {
    const { world, ns, applier, prune, map } = await setUp();
    const owner = controllerRef((await applier.applyAll([map("owner")], { prune })).get(ConfigMap, "owner")!);
    const configs = [
      claim("one", ns).withOwnerReferences(owner),
      claim("two", ns),
      Secret("password", ns),
      map("owner"),
    ];
    await applier.applyAll(configs, { prune, createOnly: ({ kind }) => kind === "Secret" });
    const { pruned, kept } = await applier.applyAll([map("a")], { prune });
    expect([names(pruned), names(kept)]).toEqual([["owner"], ["one", "two", "password"]]);
    expect(kept.map(({ reason }) => reason)).toEqual(Array(3).fill(expect.stringMatching(/holds data.*deleteData/)));
    expect((await world.read(PersistentVolumeClaim, "one")).metadata.ownerReferences).toBeUndefined();
    expect(await world.writesDuring(() => applier.applyAll([map("a")], { prune }))).toEqual([]);
    expect((await applier.diffAll([map("a")], { prune })).noop).toBe(true);

    const deleteData = ({ metadata }: { metadata: { name: string } }) => metadata.name === "two";
    expect(names((await applier.applyAll([map("a")], { prune: { ...prune, deleteData } })).pruned)).toEqual(["two"]);
    expect(names((await applier.deleteSet(prune)).pruned)).toEqual(["a", "one", "password"]);
  });

  test("a Namespace or a CRD stays while it holds a stranger's object, even through deleteSet", async () => {
    const { world, ns, applier, prune, map, isAlive } = await setUp();
    const inner = `${ns}-inner`;
    const crd = crdOf("Held", { spec: object({}) });
    await applier.applyAll([Namespace(inner), unstructured(crd), map("a")], { prune });
    await world.applier("stranger").applyAll([claim("theirs", inner), constructorOf(crd)("theirs", ns)]);
    const reasons = [
      expect.stringContaining(`PersistentVolumeClaim ${inner}/theirs`),
      expect.stringContaining(`Held ${ns}/theirs`),
    ];
    for (const call of [
      () => applier.diffAll([map("a")], { prune }),
      () => applier.applyAll([map("a")], { prune }),
      () => applier.deleteSet(prune),
    ]) {
      expect((await call()).kept.map(({ reason }) => reason)).toEqual(reasons);
    }
    expect(await isAlive(Namespace, inner)).toBe(true);
    expect(names((await applier.deleteSet({ ...prune, deleteData: true })).pruned)).toEqual([inner, crd.metadata.name]);
    expect(await world.read(Secret, "web")).toBeUndefined();
  });

  test("what Kubernetes adds to a Namespace, and the dependants of what is pruned, do not hold it", async () => {
    const { world, ns, applier, prune, map } = await setUp();
    const inner = `${ns}-inner`;
    const { spec } = world.web().toJSON();
    const service = Service("web", inner).withSpec({ selector: { app: "web" }, ports: [{ port: 80 }] });
    await applier.applyAll([Namespace(inner), Deployment("web", inner).withSpec(spec!), service], { prune });
    await applier.waitFor(Endpoints, "web", inner, { until: () => true });
    await waitFor("a Pod", async () => !(await applier.list(Pod, inner)[Symbol.asyncIterator]().next()).done);
    for (const call of [() => applier.diffAll([map("a")], { prune }), () => applier.applyAll([map("a")], { prune })]) {
      expect(await call()).toMatchObject({
        kept: [],
        pruned: [{ name: inner }, { kind: "Service" }, { kind: "Deployment" }],
      });
    }
  });

  test("a Namespace that cannot be searched stays", async () => {
    const { world, ns, applier, prune, map } = await setUp();
    await applier.applyAll([
      ClusterRole(ns).withRules(mayDoAll("namespaces", "secrets", "configmaps")),
      ClusterRoleBinding(ns).merge(bindingOf(ns)),
    ]);
    const narrow = asUser(world);
    await waitFor("the role", () => narrow.applyAll([Namespace(`${ns}-inner`)], { prune }).catch(() => undefined));
    const { pruned, kept } = await narrow.applyAll([map("a")], { prune });
    expect([pruned, kept]).toMatchObject([[], [{ reason: expect.stringContaining("may not be listed") }]]);
  });

  test("a set goes on after a recorded namespace has gone with its RoleBinding", async () => {
    const { world, ns, applier, prune, map } = await setUp();
    const far = `${ns}-far`;
    const bindings = [ns, far].map((namespace) => RoleBinding("deployer", namespace).merge(bindingOf(ns)));
    await applier.applyAll([Namespace(far), ClusterRole(ns).withRules(mayDoAll("secrets", "configmaps")), ...bindings]);
    const narrow = asUser(world);
    await waitFor("the role", () => narrow.applyAll([map("a"), ConfigMap("b", far)], { prune }).catch(() => undefined));
    await applier.delete(RoleBinding, "deployer", far);
    await waitFor("the refusal", () =>
      narrow.get(ConfigMap, "b", far).then(
        () => false,
        () => true,
      ),
    );
    expect(names((await narrow.applyAll([map("c")], { prune })).pruned)).toEqual(["a"]);
    expect(world.warnings).toEqual([expect.stringContaining(`The namespace ${far}`)]);
    // With the rights back, nothing has been forgotten.
    expect(names((await applier.applyAll([map("c")], { prune })).pruned)).toEqual(["b"]);
  });

  test("another set's member is refused before any write, unless it is adopted", async () => {
    const { world, ns, applier, prune, map, isAlive } = await setUp();
    const other = { ...prune, applySet: "other" };
    await applier.applyAll([claim("data", ns), map("taken")], { prune: other });
    const writes = await world.writesDuring(() =>
      expect(applier.applyAll([map("a"), claim("data", ns)], { prune })).rejects.toThrow(/another set.*adopt/),
    );
    expect(writes).toEqual([]);
    await applier.applyAll([map("taken")], { prune: { ...prune, adopt: true } });
    expect([names((await applier.deleteSet(other)).pruned), await isAlive(ConfigMap, "taken")]).toEqual([
      ["data"],
      true,
    ]);
    expect(names((await applier.deleteSet(prune)).pruned)).toEqual(["taken"]);
  });

  test("a plain apply leaves a member in its set, and removing the label takes it out", async () => {
    const { world, applier, prune, map } = await setUp();
    await world.create(ConfigMap, { metadata: { name: "shared" } });
    const all = ["again", "dropped", "last", "shared", "unlabelled"].map(map);
    await applier.applyAll(all, { prune });
    for (const config of all.slice(0, 4)) await applier.apply(config.withData({ a: "1" }));
    await world.update(ConfigMap, "unlabelled", { metadata: { labels: null } });
    const result = await world.applier("app").applyAll([map("again"), map("last")], { prune });
    expect([names(result.pruned), names(result.kept)]).toEqual([["dropped"], ["shared"]]);
    await applier.apply(map("last"));
    expect(names((await applier.deleteSet(prune, { wait: true })).pruned)).toEqual(["again", "last"]);
  });

  test.for(["app", "former"])("an adopted member is its new set's alone, marks or none (from %s)", async (manager) => {
    const { world, applier, prune, map, isAlive } = await setUp();
    const [former, other] = [world.applier(manager), { ...prune, applySet: "other" }];
    const configs = ["kept", "plain"].map(map);
    await former.applyAll(configs, { prune: other });
    await applier.applyAll(configs, { prune: { ...prune, adopt: true } });
    await applier.applyAll([map("plain")], { prune: { ...prune, keep: () => true } });
    await applier.apply(map("plain"));
    expect((await former.deleteSet(other)).pruned).toEqual([]);
    expect([names((await applier.deleteSet(prune)).pruned), await isAlive(ConfigMap, "kept")]).toEqual([
      ["plain"],
      true,
    ]);
  });

  test("a preview goes on after a CRD that the applier knew has been deleted", async () => {
    const { ns, applier, prune } = await setUp();
    const crd = gadgetCrdOf(`${ns}.example.com`, "Gadget");
    const gadget = { apiVersion: `${ns}.example.com/v1`, kind: "Gadget", metadata: { name: "a", namespace: ns } };
    const configs = [crd, gadget].map((manifest) => unstructured(manifest));
    await applier.applyAll(configs, { prune });
    await applier.deleteSet(prune, { wait: true });
    const { errors, plans } = await applier.diffAll(configs, { prune });
    expect([errors, plans.map(({ creates }) => creates)]).toEqual([[], [true, true]]);
  });

  test("a password with a copy of the set's label can be adopted", async () => {
    const { world, ns, applier, prune, map } = await setUp();
    const { labels } = (await applier.applyAll([map("a")], { prune })).get(ConfigMap, "a", ns)!.metadata;
    await world.create(Secret, { metadata: { name: "copy", labels } });
    await applier.applyAll([Secret("copy", ns)], { prune: { ...prune, adopt: true }, createOnly: true });
    expect(names((await applier.deleteSet(prune)).pruned)).toEqual(["a", "copy"]);
  });

  test("what was released just before a crash is no member", async () => {
    const { world, applier, prune, map, isAlive } = await setUp();
    await applier.applyAll([map("a"), map("kept")], { prune });
    const link = new Link(cluster().transport);
    link.after = (request) => (link.isCut ||= request === "PATCH configmaps/kept");
    const crashing = world.applier("app", { transport: link, retry: false });
    await expect(crashing.applyAll([map("a")], { prune: { ...prune, keep: () => true } })).rejects.toThrow(/cut/);
    // In place of a wait for the lock to run out.
    await world.update(Secret, "web", { data: { run: null } });
    expect([(await applier.applyAll([map("a")], { prune })).pruned, await isAlive(ConfigMap, "kept")]).toEqual([
      [],
      true,
    ]);
  });

  test("of two processes at once, one set wins whole", async () => {
    const { world, prune, map } = await setUp();
    for (let round = 0; round < 5; round++) {
      await world.applier("app").applyAll(["app", "x", "y"].map(map), { prune });
      const process = () => world.applier("app", { [ENVIRONMENT]: undefined } as object);
      await Promise.all(
        ["x", "y"].map((name) => process().applyAll([map("app").withData({ name }), map(name)], { prune })),
      );
      const left = (await world.must("GET", `${world.path(ConfigMap)}?labelSelector=applyset.kubernetes.io/part-of`))
        .items;
      expect(left.map(({ metadata }: (typeof left)[0]) => metadata.name)).toEqual(["app", left[0].data.name]);
    }
  });

  test("invalid manifests throw, and printing that error prints no Secret", async () => {
    const { ns, applier } = await setUp();
    const error = await failureOf(
      applier.applyAll([Secret("s", ns).withStringData({ a: "hunter2" }), Deployment("web", ns)]),
    );
    expect([error instanceof AggregateError, error.result.get(Secret, "s").data]).toEqual([
      true,
      { a: btoa("hunter2") },
    ]);
    expect(error.message).toMatch(new RegExp(`^applyAll failed for one object:\n  Deployment ${ns}/web: .*Required`));
    expect(inspect(error, { depth: 20 })).not.toContain(btoa("hunter2"));
  });

  test("a member that a finalizer still holds is an error or, with wait, made again", async () => {
    const { world, applier, prune, map } = await setUp();
    const held = await applier.addFinalizer(
      (await applier.applyAll([map("c")], { prune })).get(ConfigMap, "c")!,
      "example.com/held",
    );
    await applier.applyAll([map("a")], { prune });
    await expect(applier.applyAll([map("c")], { prune })).rejects.toThrow("is being deleted");
    const rolledBack = applier.applyAll([map("c")], { prune, wait: true });
    await waitFor("the wait", () => world.requests.at(-1)?.endsWith("/configmaps"));
    await world.update(ConfigMap, "c", { metadata: { finalizers: null } });
    expect((await rolledBack).get(ConfigMap, "c")?.metadata.uid).not.toBe(held.metadata.uid);
    expect((await world.read(ConfigMap, "c")).metadata.deletionTimestamp).toBeUndefined();
  });

  test.for(["has gone", "is still there"])(
    "with wait, a set is made again once its own namespace has gone, when the record %s",
    async (record) => {
      const { world, applier } = await setUp();
      const ns = `${world.ns}-again`;
      const prune = { applySet: "web", namespace: ns };
      const configs = [Namespace(ns), ConfigMap("c", ns)];
      const first = (await applier.applyAll(configs, { prune })).get(Namespace, ns)!;
      const held = await applier.addFinalizer(first, "example.com/held");
      await (record === "has gone" ? applier.deleteSet(prune) : applier.delete(Namespace, ns));
      const before = world.requests.length;
      const again = applier.applyAll([...configs, ServiceAccount("new", ns)], { prune, wait: true });
      const lists = () => world.requests.slice(before).filter((request) => request.endsWith("/namespaces"));
      await Promise.race([again, waitFor("the wait", () => lists().length > 1)]);
      await world.applier("app").removeFinalizer(held, "example.com/held");
      expect((await again).results.map(({ outcome }) => outcome)).toEqual(["created", "created", "created"]);
      expect((await applier.get(Secret, "web", ns))?.metadata.name).toBe("web");
    },
  );

  test.for([
    ["Namespace", "is waited for"],
    ["CRD", "is waited for"],
    ["CRD", "has gone by its turn"],
  ])("what went with a %s that %s is made again too", async ([type, moment]) => {
    const { world, ns, applier, prune } = await setUp();
    const crd = crdOf(moment === "is waited for" ? "Returning" : "Revenant", { spec: object({}) });
    const [container, content] =
      type === "CRD"
        ? [unstructured(crd), constructorOf(crd)("c", ns)]
        : [Namespace(`${ns}-other`), ConfigMap("c", `${ns}-other`)];
    const [first] = (await applier.applyAll([container, content], { prune })).results;
    // The content is there as the next run looks, and goes before that run reaches it.
    const held = await applier.addFinalizer(first!.object!, "example.com/held");
    const [kind, name] = [await applier.kind(held.apiVersion, held.kind), held.metadata.name];
    const { transport: real } = cluster();
    const isContainerList = (path: string) => /\/(namespaces|customresourcedefinitions)\?.*labelSelector/.test(path);
    let contentListed = false;
    let deleted = false;
    const transport: Transport = {
      stream: (request) => real.stream!(request),
      async request(request) {
        const isFirst = !deleted && isContainerList(request.path);
        if (isFirst) {
          deleted = true;
          await waitFor("the list of the content", () => contentListed);
          await applier.delete(kind, name);
        }
        const reply = await real.request(request);
        if (isFirst) await applier.removeFinalizer(held, "example.com/held");
        if (isFirst && moment !== "is waited for") await applier.waitFor(kind, name, undefined, { until: "deleted" });
        if (request.path.includes(type === "CRD" ? `/${crd.spec.names.plural}?` : "-other/configmaps?"))
          contentListed = true;
        return reply;
      },
    };
    // With a change, its apply is sent, and so finds it gone.
    const configs = [moment === "is waited for" ? container : container.withLabels({ changed: "yes" }), content];
    const { results } = await world.applier("app", { transport }).applyAll(configs, { prune, wait: true });
    expect(results.map(({ outcome }) => outcome)).toEqual(["created", "created"]);
  });

  test("an account comes before its token, and what a controller finalizes goes before the controller", async () => {
    const { world, ns, applier, prune, map } = await setUp();
    const token = Secret("token", ns)
      .withType("kubernetes.io/service-account-token")
      .withAnnotations({ "kubernetes.io/service-account.name": "bot" });
    const ingress = Ingress("web", ns).withSpec({ defaultBackend: { service: { name: "web", port: { number: 80 } } } });
    const configs = [
      ingress,
      token,
      world.web(),
      Service("web", ns).withSpec({ ports: [{ port: 80 }] }),
      ServiceAccount("bot", ns),
      Role("r", ns),
    ];
    const order = async (act: () => Promise<unknown>) =>
      (await world.writesDuring(act)).filter((it) => !/secrets(\/web)?$/.test(it)).map((it) => it.split("/").at(-2));
    expect(await order(() => applier.applyAll(configs, { prune, concurrency: 1 }))).toEqual([
      "serviceaccounts",
      "roles",
      "secrets",
      "services",
      "deployments",
      "ingresses",
    ]);
    await applier.waitFor(Secret, "token", ns, { until: ({ data }) => data?.token });
    const deleting = await order(() => applier.applyAll([map("a")], { prune, wait: true }));
    // A deletion names a version, so it is sent again if a controller has written the object meanwhile.
    const steps = deleting.filter((plural, index) => plural !== deleting[index - 1]);
    expect(steps.slice(1, 5)).toEqual(["ingresses", "services", "deployments", "secrets"]);
  });

  test("with wait, pruning stops at a resource that is not finalized, and spares its controller", async () => {
    const { world, ns, applier, prune, map, isAlive } = await setUp();
    await applier.applyAll([Trait("t", ns).withFinalizers("example.com/held"), world.web()], { prune });
    for (let run = 0; run < 2; run++) {
      const { errors } = await resultOf(applier.applyAll([map("a")], { prune, wait: { timeout: 500 } }));
      expect([errors[0]?.message, await isAlive(Deployment, "web")]).toEqual([
        expect.stringContaining("is not gone"),
        true,
      ]);
    }
  });

  test("an earlier release's members are its own, unless they are clearly older than it", async () => {
    const { world, applier, prune, map } = await setUp();
    await world.create(ConfigMap, { metadata: { name: "older" }, data: { a: "1" } });
    await new Promise((resolve) => setTimeout(resolve, 2100));
    const labels = (await applier.applyAll([map("probe")], { prune })).get(ConfigMap, "probe")!.metadata.labels;
    // As the first release left a set that went on under a new manager: both own the labels, and the old one the record.
    await world.update(Secret, "web", { data: null }, "app");
    for (const fieldManager of ["app", "new"])
      for (const name of ["older", "own", "probe"]) await applier.apply(map(name).withLabels(labels), { fieldManager });
    const result = await world.applier("new").applyAll([map("probe")], { prune });
    expect([names(result.pruned), names(result.kept), result.results[0]?.outcome]).toEqual([
      ["own"],
      ["older"],
      "skipped",
    ]);
    expect(managersOf(await world.read(Secret, "web"))).toEqual(["new Update"]);
    await expect(applier.applyAll([map("probe")], { prune })).rejects.toThrow('"new"');
  });
});
