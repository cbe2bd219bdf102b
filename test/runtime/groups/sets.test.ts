import { KubeConfig } from "@kubernetes/client-node";
import { NotReadyError, unstructured, type Applier, type Transport } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { Job } from "gen-applyconfig/k8s/batch/v1";
import { ConfigMap, Namespace, Pod, Secret } from "gen-applyconfig/k8s/core/v1";
import { ClusterRole, Role, RoleBinding } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { PriorityClass } from "gen-applyconfig/k8s/scheduling.k8s.io/v1";
import { expect, test } from "vitest";
import { accountToken } from "../../http/accounts.js";
import { constructorOf, crdOf, crds, object, Trait } from "../../scenarios/kinds.js";
import { World, resultOf } from "../../scenarios/world.js";
import { kubeConfigText } from "../../support/cluster.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { waitFor } from "../../support/wait-for.js";

const RBAC = "rbac.authorization.k8s.io";
const string = { type: "string" };

function job(name: string, namespace: string, image: string) {
  return Job(name, namespace).withSpec({
    template: { spec: { restartPolicy: "Never", containers: [{ name: "run", image }] } },
  });
}

describeOnCluster("the life of a set", { crds }, (cluster) => {
  async function setUp() {
    const world = await World.on(cluster());
    return { world, ns: world.ns, applier: world.applier("app"), prune: { applySet: "web", namespace: world.ns } };
  }

  test("a namespace's admin applies a Role with its RoleBinding, every time", async () => {
    const { world, ns, applier } = await setUp();
    const bind = (name: string, kind: string, role: string) =>
      RoleBinding(name, ns)
        .withRoleRef({ apiGroup: RBAC, kind, name: role })
        .withSubjects([{ kind: "ServiceAccount", name: ns, namespace: "default" }]);
    const verbs = ["get", "list", "create", "patch"];
    const rules = [{ apiGroups: ["", RBAC], resources: ["configmaps", "roles", "rolebindings"], verbs }];
    await applier.applyAll([ClusterRole(ns).withRules(rules), bind("admin", "ClusterRole", ns)]);
    const kubeConfig = new KubeConfig();
    const token = await accountToken(cluster(), ns);
    kubeConfig.loadFromString(
      kubeConfigText({ server: cluster().url, "certificate-authority": cluster().caFile }, { token }),
    );
    const admin = world.applier("app", { kubeConfig });
    await waitFor("the role to count", () =>
      admin.get(Role, "any", ns).then(
        () => true,
        () => false,
      ),
    );
    for (let round = 0; round < 20; round++) {
      const role = Role(`r${round}`, ns).withRules([{ apiGroups: [""], resources: ["configmaps"], verbs: ["get"] }]);
      const configs = [bind(`r${round}`, "Role", `r${round}`), role];
      if (round === 0)
        expect(await admin.diffAll(configs)).toMatchObject({ errors: [], plans: [{ unchecked: true }, {}] });
      expect((await admin.applyAll(configs)).errors).toEqual([]);
    }
  });

  test("a Pod follows its PriorityClass, and an object the field that its CRD gains, every time", async () => {
    const { ns, applier } = await setUp();
    for (let round = 0; round < 20; round++) {
      const name = `p${round}`;
      const fields = Object.fromEntries(Array.from({ length: round + 1 }, (_, index) => [`p${index}`, string]));
      const crd = crdOf("Growing", { spec: object(fields) });
      const configs = [
        Pod(name, ns).withSpec({ priorityClassName: name, containers: [{ name: "app", image: "app" }] }),
        unstructured(constructorOf(crd)("g", ns).withSpec({ [name]: "x" })),
        PriorityClass(name).withValue(1),
        unstructured(crd),
      ];
      if (round === 1) expect(String(await applier.diffAll(configs))).toContain('- spec.p0: "x"\n  + spec.p1: "x"');
      expect((await applier.applyAll(configs)).errors).toEqual([]);
    }
  });

  test("diffAll shows a first install, a change and a pruning, and writes nothing", async () => {
    const { world, ns, applier } = await setUp();
    const inner = `${ns}-new`;
    const options = { prune: { applySet: "web", namespace: inner } };
    const crd = crdOf("Previewed", { spec: object({ size: string }) });
    const lines = Array.from({ length: 100 }, (_, row) => `line ${row}`).join("\n");
    const configs = (text: string, long: string) => [
      ConfigMap("c", inner).withData({ text, long }),
      Secret("s", inner).withStringData({ password: `hunter2${text}` }),
      unstructured(constructorOf(crd)("p", inner).withSpec({ size: "s" })),
      unstructured(crd),
      Namespace(inner),
    ];
    const first = [...configs(lines, `${"x".repeat(500)}a`), Role("leaves", inner)];
    const install = await applier.diffAll(first, options);
    expect(install).toMatchObject({ noop: false, errors: [], plans: Array(6).fill({ creates: true }) });
    expect(String(install)).toContain('+ spec.size: "s"');
    expect(await world.read(Namespace, inner)).toBeUndefined();
    expect((await applier.applyAll(first, options)).results.map(({ outcome }) => outcome)).toEqual(
      Array(6).fill("created"),
    );
    expect(String(await applier.diffAll(first, options))).toBe("Nothing would change.");

    const change = await applier.diffAll(configs(lines.replace("line 70", "changed"), `${"x".repeat(500)}b`), options);
    expect(String(change).split("\n")).toEqual([
      `ConfigMap ${inner}/c would change`,
      `  ~ data.long: …${"x".repeat(50)}a" -> …${"x".repeat(50)}b"`,
      "  ~ data.text:",
      ...[
        "@@ line 68",
        "  line 67",
        "  line 68",
        "  line 69",
        "- line 70",
        "+ changed",
        "  line 71",
        "  line 72",
        "  line 73",
      ].map((line) => `      ${line}`),
      `Secret ${inner}/s would change`,
      '  ~ data.password: "***" -> "***"',
      `Role ${inner}/leaves would be deleted`,
    ]);
    expect(JSON.stringify([install, change]) + install).not.toMatch(/hunter2|aHVudGVy/);
    const invalid = await applier.diffAll([Deployment("web", inner)], options);
    expect(invalid).toMatchObject({ noop: false, pruned: [], errors: [{ status: 422 }] });
    expect(String(invalid)).toContain(`Deployment ${inner}/web would fail`);
  });

  test("waits with one watch for each kind, reports progress, and prunes only once all is ready", async () => {
    const { world, ns, applier, prune } = await setUp();
    await applier.applyAll([ConfigMap("old", ns)], { prune });
    const configs = [unstructured(Trait("a", ns)), Trait("b", ns), ConfigMap("new", ns)];
    const late = await resultOf(applier.applyAll(configs, { prune, wait: { timeout: 3000 } }));
    expect(late.errors.slice(0, 2)).toEqual([expect.any(NotReadyError), expect.any(NotReadyError)]);
    expect([late.errors[0]?.message, late.pruned]).toEqual([expect.stringContaining(`Trait ${ns}/a is not ready`), []]);

    const progress: string[] = [];
    const watches: string[] = [];
    const { transport: real } = cluster();
    const transport: Transport = {
      request: (request) => real.request(request),
      async stream(request) {
        const stream = await real.stream(request);
        watches.push(request.path.split("?")[0]!);
        const status = { conditions: [{ type: "Ready", status: "True" }] };
        if (request.path.includes("traits"))
          for (const name of ["a", "b"]) await world.update(Trait, name, { status }, "c", "status");
        return stream;
      },
    };
    const onProgress = (step: object) => {
      progress.push(String(step).replace(`${ns}/`, ""));
      throw new Error("a fault of the hook");
    };
    const result = await world.applier("app", { transport }).applyAll(configs, { prune, wait: true, onProgress });
    expect([result.errors, watches.filter((path) => path.includes("traits"))]).toEqual([[], [world.path(Trait)]]);
    expect(result.get(Trait, "a")?.status).toMatchObject({ conditions: [{ status: "True" }] });
    expect([progress.slice(0, 3).sort(), progress.slice(3, 6).sort(), progress.slice(6)]).toEqual([
      ["ConfigMap new skipped", "Trait a skipped", "Trait b skipped"],
      ["ConfigMap new ready", "Trait a ready", "Trait b ready"],
      ["ConfigMap old pruned"],
    ]);
  });

  test("an object that createOnly leaves alone joins the set, and is deleted only if the set created it", async () => {
    const { world, ns, applier, prune } = await setUp();
    await world.create(Secret, { metadata: { name: "theirs" }, stringData: { password: "first" } });
    const secrets = (password: string) =>
      ["ours", "theirs"].map((name) => Secret(name, ns).withStringData({ password }));
    const options = { prune, createOnly: ({ kind }: { kind: string }) => kind === "Secret" };
    await applier.applyAll(secrets("first"), options);
    expect((await applier.diffAll(secrets("second"), options)).noop).toBe(true);
    const { results } = await applier.applyAll(secrets("second"), options);
    expect(results).toMatchObject(Array(2).fill({ outcome: "skipped", object: { data: { password: btoa("first") } } }));
    expect(await applier.deleteSet(prune)).toMatchObject({ pruned: [{ name: "ours" }], kept: [{ name: "theirs" }] });
  });

  test("deleteSet goes in reverse, and keeps the record while a member is held", async () => {
    const { world, ns, applier, prune } = await setUp();
    await applier.applyAll([ConfigMap("c", ns), world.web(), Trait("t", ns).withFinalizers("example.com/held")], {
      prune,
    });
    expect((await applier.deleteSet(prune, { dryRun: true })).pruned).toHaveLength(3);
    const held = await resultOf(applier.deleteSet(prune, { wait: { timeout: 2000 } }));
    expect(held).toMatchObject({ pruned: [{ name: "t" }], errors: [expect.any(NotReadyError)] });
    expect(await world.read(Deployment, "web")).toBeDefined();

    await applier.removeFinalizer(await world.read(Trait, "t"), "example.com/held");
    const deletes = await world.writesDuring(() => applier.deleteSet(prune, { wait: true }));
    expect(
      deletes.filter((request) => request.startsWith("DELETE")).map((request) => request.split("/").at(-2)),
    ).toEqual(["deployments", "configmaps", "secrets"]);
    expect(await applier.deleteSet(prune)).toEqual({ pruned: [], kept: [], errors: [] });
  });

  /** Crashes a job after each of its requests in turn, and runs it again in a new process. */
  async function interruptEverywhere(
    prepare: (world: World) => Promise<unknown>,
    run: (world: World, applier: Applier) => Promise<{ errors: readonly Error[] }>,
    check: (world: World) => Promise<void>,
  ) {
    for (let limit = 1, count = Infinity; count >= limit - 1; limit++) {
      const world = await World.on(cluster());
      await prepare(world);
      count = 0;
      const transport: Transport = {
        async request(request) {
          const number = ++count;
          const response = number <= limit ? await world.transport.request(request) : undefined;
          if (!response || number === limit) throw new Error("crashed");
          return response;
        },
      };
      await run(world, world.applier("app", { transport, retry: false })).catch(() => undefined);
      expect((await run(world, world.applier("app"))).errors).toEqual([]);
      await check(world);
      if (count < limit) return expect(limit).toBeGreaterThan(8);
    }
  }
  const setOf = ({ ns }: World) => ({ applySet: "web", namespace: ns });

  test("deleteSet finishes after a crash at any request", () =>
    interruptEverywhere(
      (world) => {
        const configs = [ConfigMap("c", world.ns), Secret("kept", world.ns), world.web(), ClusterRole(world.ns)];
        return world.applier("app").applyAll(configs, { prune: setOf(world) });
      },
      (world, applier) =>
        applier.deleteSet({ ...setOf(world), keep: ({ kind }) => kind === "Secret" }, { concurrency: 1 }),
      async (world) => {
        const gone = [
          world.read(ConfigMap, "c"),
          world.read(Deployment, "web"),
          world.read(ClusterRole, world.ns),
          world.read(Secret, "web"),
        ];
        expect(await Promise.all(gone)).toEqual(Array(4).fill(undefined));
        expect((await world.read(Secret, "kept")).metadata.labels).toBeUndefined();
      },
    ));

  test("a recreating applyAll finishes after a crash at any request", () =>
    interruptEverywhere(
      (world) =>
        world.applier("app").applyAll([job("j", world.ns, "old"), Role("leaves", world.ns)], { prune: setOf(world) }),
      (world, applier) =>
        applier.applyAll([job("j", world.ns, "new")], { prune: setOf(world), recreate: true, concurrency: 1 }),
      async (world) => {
        expect((await world.read(Job, "j")).spec.template.spec.containers[0].image).toBe("new");
        expect(await world.read(Role, "leaves")).toBeUndefined();
        expect((await world.applier("app").deleteSet(setOf(world))).pruned).toMatchObject([{ name: "j" }]);
      },
    ));
});
