// What an operator must never lose, on a real server and on the fake alike.
import { Job } from "gen-applyconfig/k8s/batch/v1";
import { ConfigMap, Namespace, PersistentVolumeClaim, Secret, Service } from "gen-applyconfig/k8s/core/v1";
import { ClusterRole } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { describe, expect, test } from "vitest";
import { TerminalError, type ReconcileContext } from "../../src/controller.js";
import { waitFor } from "../support/wait-for.js";
import { EAGER, PATIENT, reportDone, Website, type Setup, type Stage } from "./stage.js";

const createOnly = ({ kind }: { kind: string }) => kind === "Secret";
const password = (namespace: string) => Secret("password", namespace).withStringData({ value: `${Math.random()}` });
const claim = (namespace: string) =>
  PersistentVolumeClaim("data", namespace).withSpec({
    accessModes: ["ReadWriteOnce"],
    resources: { requests: { storage: "1Gi" } },
  });
const condition = (type: string) =>
  ({ type, status: "True", reason: "Done", message: "", lastTransitionTime: "2026-01-01T00:00:00Z" }) as const;

export function describeData(newStage: () => Promise<Stage>): void {
  describe("children that hold data", () => {
    test.for(["local", "remote"])("%s ones outlast being left out, and go with their owner", async (where) => {
      const stage = await newStage();
      const namespace = where === "local" ? stage.ns : stage.far;
      await stage.putSite("blog");
      const kept: string[] = [];
      const { errors } = await stage.run({
        owns: [Secret, PersistentVolumeClaim],
        async reconcile(site, context) {
          const result = await (site.spec.public
            ? context.applyChildren([password(namespace), claim(namespace)], { createOnly })
            : context.applyChildren([]));
          kept.push(...result.kept.map(({ name }) => name));
          await reportDone(site, context);
        },
      });
      const uids = async () =>
        [
          await stage.admin.get(Secret, "password", namespace),
          await stage.admin.get(PersistentVolumeClaim, "data", namespace),
        ].flatMap((it) => it?.metadata.uid ?? []);
      const before = await uids();
      for (const [html, isPublic] of [
        ["Without", false],
        ["With", true],
        ["Without again", false],
      ] as const) {
        await stage.putSite("blog", html, isPublic);
        await stage.done("blog", html);
      }
      expect([await uids(), before.length, kept.slice(0, 2), errors]).toEqual([before, 2, ["data", "password"], []]);
      await stage.admin.delete(Website, "blog", stage.ns);
      await waitFor("the children to go", async () => (await uids()).length === 0);
    });

    test("a child that is given its owner's annotations does not get the owner's marks", async () => {
      const stage = await newStage();
      const marks = ["gen-applyconfig/create-only", "children.gen-applyconfig/x", "applied-for.gen-applyconfig/x"];
      const annotations = Object.fromEntries([...marks, "note"].map((key) => [key, "true"]));
      await stage.admin.apply(Website("blog", stage.ns).withAnnotations(annotations).withSpec({ html: "Hello" }));
      await stage.run({
        async reconcile({ metadata }, context) {
          await context.applyChildren([ConfigMap("blog").withAnnotations(metadata.annotations)]);
        },
      });
      const keys = Object.keys((await stage.page("blog"))!.metadata.annotations!).sort();
      expect(keys).toEqual(["gen-applyconfig/child", "gen-applyconfig/owner", "note"]);
    });

    test("keep lets a child go, which can be taken back, and deleteData deletes one", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      const { errors } = await stage.run({
        owns: [Secret, ConfigMap],
        async reconcile(site, context) {
          const children = site.spec.public ? [password(stage.ns), ConfigMap("page", stage.ns)] : [];
          await context.applyChildren(children, {
            createOnly,
            keep: ({ kind }) => kind === "ConfigMap",
            deleteData: true,
          });
          await reportDone(site, context);
        },
      });
      await stage.putSite("blog", "None", false);
      await stage.done("blog", "None");
      const { uid, ownerReferences } = (await stage.page("page"))!.metadata;
      expect([ownerReferences, await stage.admin.get(Secret, "password", stage.ns)]).toEqual([undefined, undefined]);
      await stage.putSite("blog");
      await stage.done("blog");
      expect([(await stage.page("page"))?.metadata, errors]).toMatchObject([
        { uid, ownerReferences: [{ name: "blog" }] },
        [],
      ]);
    });

    test("the marks of a createOnly child are put back, and its data is not touched", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      await stage.run({
        owns: [Secret],
        reconcile: (_, context) => context.applyChildren([password(stage.ns)], { createOnly }).then(() => {}),
      });
      const read = async () => (await stage.admin.get(Secret, "password", stage.ns))!;
      const { data, metadata } = await read();
      for (const edit of [{ labels: null }, { ownerReferences: null }, { annotations: null }]) {
        const request = {
          method: "PATCH",
          path: `/api/v1/namespaces/${stage.ns}/secrets/password?fieldManager=editor`,
        } as const;
        await stage.transport.request({
          ...request,
          headers: { "content-type": "application/merge-patch+json" },
          body: JSON.stringify({ metadata: edit }),
        });
        const field = Object.keys(edit)[0] as "labels";
        // Nothing leads from an object without annotations to its owner, but its earlier state does.
        await waitFor(`the ${field}`, async () => (await read()).metadata[field]);
      }
      const { labels, annotations, ownerReferences } = metadata;
      expect(await read()).toMatchObject({ data, metadata: { labels, annotations, ownerReferences } });
    });

    test("two releases that overlap share a Lease by default, and shards do not", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      const release = (hasPassword: boolean, namespaces = [stage.ns]) =>
        stage.run({
          options: { leaderElection: undefined, namespace: stage.ns, namespaces },
          owns: hasPassword ? [Secret] : [],
          reconcile: (_, context) =>
            context.applyChildren([hasPassword && password(stage.ns)], { createOnly }).then(() => {}),
        });
      const operators = [await release(true), await release(false), await release(false, [stage.far])];
      expect(operators.map((operator) => operator.stats().leading)).toEqual([true, false, true]);
      expect(operators[0]!.link.writes.filter((write) => write.includes("password"))).toHaveLength(1);
    });

    test("a new leader whose cache lags does not run an old Job again", async () => {
      const stage = await newStage();
      await stage.putSite("blog", "old");
      const setup = (times: typeof PATIENT, seen: string[] = []): Setup => ({
        options: { leaderElection: { namespace: stage.ns, ...times } },
        owns: [Job],
        async reconcile(site, context) {
          seen.push(site.spec.html);
          const job = Job("migrate", stage.ns).withSpec({
            template: { spec: { restartPolicy: "Never", containers: [{ name: "c", image: site.spec.html }] } },
          });
          await context.applyChildren([job], { recreate: true });
          await reportDone(site, context);
        },
      });
      const seen: string[] = [];
      const [first, second] = [await stage.run(setup(PATIENT)), await stage.run(setup(EAGER, seen))];
      second.link.lag(/websites/);
      await stage.putSite("blog", "new");
      await stage.done("blog", "new");
      await first.stop();
      await waitFor("the second to reconcile", () => second.stats().reconciles > 0);
      expect([[...new Set(seen)], second.link.writes.filter((write) => write.startsWith("DELETE"))]).toEqual([
        ["new"],
        [],
      ]);
    });

    test.for([
      ["a kind is taken out of owns", { owns: [] }],
      ["the field manager is renamed", { owns: [], options: { fieldManager: "renamed" } }],
    ] as const)("remote children go with their owner after %s", async ([, next]) => {
      const stage = await newStage();
      await stage.putSite("blog");
      await (await stage.run({ reconcile: stage.reconcileRemote })).stop();
      const { errors } = await stage.run({ ...next, reconcile() {} });
      await stage.admin.delete(Website, "blog", stage.ns);
      await stage.gone("blog");
      expect([await stage.remoteChildren("blog"), errors]).toEqual([[], []]);
    });

    test("a child that is dropped as the manager is renamed is pruned", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      await (await stage.run()).stop();
      const options = { fieldManager: "renamed", migrateFrom: [stage.manager] };
      await stage.run({ options, reconcile: (_, context) => context.applyChildren([]).then(() => {}) });
      expect(await stage.page("blog")).toBeUndefined();
    });

    test.for([false, true])(
      "a remote Namespace with a stranger's object goes with its owner only by deleteData: %s",
      async (deleteData) => {
        const stage = await newStage();
        const name = `${stage.ns}-made`;
        await stage.putSite("blog");
        await stage.run({
          owns: [Namespace, ClusterRole],
          reconcile: (_, context) => context.applyChildren([Namespace(name)], { deleteData }).then(() => {}),
        });
        await stage.admin.apply(ConfigMap("theirs", name));
        await stage.admin.delete(Website, "blog", stage.ns);
        await stage.gone("blog");
        const namespace = await stage.admin.get(Namespace, name);
        expect(!namespace || namespace.metadata.deletionTimestamp !== undefined).toBe(deleteData);
      },
    );
  });

  describe("a reconcile", () => {
    test("writes nothing once it has ended", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      const late: Promise<unknown>[] = [];
      let ended: ReconcileContext<Website> | undefined;
      const { link } = await stage.run({
        async reconcile(_, context) {
          ended = context;
          late.push(context.applyChildren([ConfigMap("a", stage.ns)], { wait: true }));
          throw new TerminalError("The outside has failed.");
        },
      });
      late.push(ended!.applyChildren([]), ended!.applier.apply(ConfigMap("b", stage.ns)));
      for (const { status } of await Promise.allSettled(late)) expect(status).toBe("rejected");
      expect(link.writes).toEqual([]);
    });

    test("keeps the finalizer for as long as cleanUp asks to wait", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      let calls = 0;
      const { errors } = await stage.run({
        finalizer: { name: "example.com/a", cleanUp: () => (++calls < 3 ? { requeueAfter: 5 } : 1) },
      });
      await stage.admin.delete(Website, "blog", stage.ns);
      await stage.gone("blog");
      expect([calls, errors]).toEqual([3, []]);
    });

    test("does not erase another owner's part of an object, even after a restart", async () => {
      const stage = await newStage();
      await stage.putSite("a");
      const setup = (own: boolean): Setup => ({
        reconcile: ({ metadata: { name } }, context) =>
          context
            .apply(ConfigMap("shared", stage.ns).withData({ [name]: "1" }), own ? { fieldManager: name } : {})
            .then(() => {}),
      });
      await (await stage.run(setup(false))).stop();
      for (const name of ["0", "c"]) await stage.putSite(name);
      const operator = await stage.run(setup(false));
      const { message } = await waitFor("a refusal", () => operator.errors[0]);
      expect(message).toMatch(/for Website .*\/[0c] would erase data.a, which Website .*\/a applied.*fieldManager/);
      expect((await stage.page("shared"))?.data).toEqual({ a: "1" });
      await operator.stop();
      await stage.run(setup(true));
      expect((await stage.page("shared"))?.data).toEqual({ 0: "1", a: "1", c: "1" });
    });

    test.for(["all owners", "one input"])("may drop fields of an object that is computed from %s", async (source) => {
      const stage = await newStage();
      let keys = ["a", "b", "c"];
      for (const name of keys) await stage.putSite(name);
      const { errors } = await stage.run({
        async reconcile(site, context) {
          const sites = source === "all owners" ? await context.list(Website, stage.ns) : undefined;
          const names = sites?.filter(({ spec }) => spec.public).map(({ metadata }) => metadata.name) ?? keys;
          await context.apply(
            ConfigMap("shared", stage.ns).withData(Object.fromEntries(names.map((name) => [name, "1"]))),
          );
          await reportDone(site, context);
        },
      });
      keys = ["a", "c"];
      await stage.putSite("b", "Private", false);
      await stage.done("b", "Private");
      expect([(await stage.page("shared"))?.data, errors]).toEqual([{ a: "1", c: "1" }, []]);
    });

    test("adds to another owner's child, and is refused its own", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      const operator = stage.operator({
        async reconcile(_, context) {
          await context.applyChildren([ConfigMap("part", stage.ns).withData({ a: "1" })]);
          await context
            .apply(ConfigMap("part", stage.ns))
            .catch((error) => Promise.reject(new TerminalError(error.message)));
        },
      });
      operator.control(ConfigMap, {
        reconcile: ({ metadata: { name } }, context) =>
          name === "part"
            ? context.apply(ConfigMap(name, stage.ns).withLabels({ seen: "yes" })).then(() => {})
            : undefined,
      });
      await operator.start();
      await waitFor("the label", async () => (await stage.page("part"))?.metadata.labels?.seen);
      await operator.idle();
      expect(await stage.page("part")).toMatchObject({
        data: { a: "1" },
        metadata: { labels: { seen: "yes" }, ownerReferences: [{ name: "blog" }] },
      });
      expect([...new Set(operator.errors.map(({ message }) => message))]).toEqual([
        expect.stringContaining("is a child of Website"),
      ]);
    });

    test("adds to the status of an object that another controller keeps", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      const operator = stage.operator({ reconcile: reportDone });
      operator.control(Secret, {
        reconcile: (_, { apply }) =>
          apply(Website.status("blog", stage.ns).withStatus({ conditions: [condition("Seen")] })).then(() => {}),
      });
      await operator.start();
      await stage.done("blog");
      await stage.admin.apply(password(stage.ns));
      const status = await waitFor("the condition", async () => {
        const site = await stage.site("blog");
        return site?.status?.conditions?.length ? site.status : undefined;
      });
      expect([status.host, operator.errors]).toEqual(["Hello", []]);
    });

    test("does not erase another owner's part of a status", async () => {
      const stage = await newStage();
      await stage.admin.apply(Service("shared", stage.ns).withSpec({ clusterIP: "None" }));
      await stage.putSite("a");
      const { errors } = await stage.run({
        reconcile: ({ metadata: { name } }, { apply }) =>
          apply(Service.status("shared", stage.ns).withStatus({ conditions: [condition(name)] })).then(() => {}),
      });
      await stage.putSite("b");
      const { message } = await waitFor("a refusal", () => errors[0]);
      expect(message).toMatch(/for Website .*\/b would erase status.conditions\[type="a"\].*fieldManager/);
      expect((await stage.admin.get(Service, "shared", stage.ns))?.status?.conditions).toMatchObject([{ type: "a" }]);
    });

    test("does not bring its deleted owner back", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      const { errors } = await stage.run({
        async reconcile(_, context) {
          await stage.admin.delete(Website, "blog", stage.ns);
          await context.apply(Website("blog", stage.ns).withLabels({ seen: "yes" }));
        },
      });
      expect([await stage.site("blog"), errors]).toEqual([undefined, []]);
    });

    test("is refused a second status that drops more than conditions", async () => {
      const stage = await newStage();
      await stage.putSite("blog");
      const { errors } = await stage.run({
        async reconcile(_, { applyStatus }) {
          const status = Website.status("blog", stage.ns);
          await applyStatus(status.withStatus({ host: "bought", conditions: [condition("Buying")] }));
          await applyStatus(status.withStatus({ host: "bought", conditions: [condition("Ready")] }));
          await applyStatus(status.withStatus({ conditions: [condition("Ready")] })).catch((error) =>
            Promise.reject(new TerminalError(error.message)),
          );
        },
      });
      expect([errors[0]?.message, (await stage.site("blog"))?.status?.host]).toEqual([
        expect.stringContaining("would erase status.host"),
        "bought",
      ]);
    });

    test("adopts no other manager's fields of its owner", async () => {
      const stage = await newStage();
      const site = await stage.putSite("blog");
      const { errors } = await stage.run({
        options: { migrateFrom: ["admin"] },
        async reconcile(seen, context) {
          await reportDone(seen, context);
          await context.apply(Website("blog", stage.ns).withLabels({ a: "1" }));
          await context.applier.apply(Website("blog", stage.ns).withLabels({ a: "1" }));
        },
      });
      expect([await stage.site("blog"), errors]).toMatchObject([
        { spec: site.spec, metadata: { labels: { a: "1" } } },
        [],
      ]);
    });
  });
}
