import { randomUUID } from "node:crypto";
import { createOperator } from "gen-applyconfig/controller";
import { ConfigMap, Secret } from "gen-applyconfig/k8s/core/v1";
import { Lease } from "gen-applyconfig/k8s/coordination.k8s.io/v1";
import { ClusterRole } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { expect, onTestFinished, test } from "vitest";
import { constructorOf, crdOf, object } from "../scenarios/kinds.js";
import { World } from "../scenarios/world.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { waitFor } from "../support/wait-for.js";

const string = { type: "string" };
const properties = { spec: object({ size: string }), status: object({ size: string }) };

describeOnCluster("an operator whose CRD goes from v1alpha1 to v1", { controllers: true }, (cluster) => {
  test.for([
    ["before", "Early"],
    ["after", "Late"],
  ] as const)(
    "fails no apply and leaves nothing, if it moves %s the old version goes",
    async ([when, kind]) => {
      const world = await World.on(cluster());
      const { ns } = world;
      const crd = (...versions: string[]) => crdOf(kind, properties, { status: {} }, versions);
      const [Old, V1] = [constructorOf(crd("v1alpha1")), constructorOf(crd("v1"))];
      const user = world.applier("user");
      const errors: Error[] = [];
      const cleanedUp: string[] = [];

      async function release(Kind: typeof V1) {
        const operator = createOperator({
          fieldManager: "db-operator",
          kubeConfig: cluster().kubeConfig,
          namespace: ns,
          namespaces: [ns],
          onError: (error) => errors.push(error),
        });
        operator.control(Kind, {
          owns: [ConfigMap, Secret, ClusterRole],
          finalizer: { name: "example.com/backups", cleanUp: ({ metadata }) => void cleanedUp.push(metadata.name) },
          async reconcile({ metadata: { name }, spec: { size } }, context) {
            const children = [
              ConfigMap(name, ns).withData({ size }),
              Secret(name, ns).withStringData({ password: randomUUID() }),
              ClusterRole(ns).withLabels({ size }),
            ];
            await context.applyChildren(children, { createOnly: (config) => config.kind === "Secret" });
            await context.applyStatus(Kind.status(name, ns).withStatus({ size }));
          },
        });
        onTestFinished(() => operator.stop({ timeout: 0 }));
        await operator.start();
        await operator.idle();
        return operator;
      }
      const children = () =>
        Promise.all([user.get(ConfigMap, "db", ns), user.get(Secret, "db", ns), user.get(ClusterRole, ns)]);
      const shows = (Kind: typeof V1, size: string) =>
        waitFor(`the size ${size}`, async () => (await user.get(Kind, "db", ns))?.status?.size === size);

      await world.installCrds([crd("v1alpha1")]);
      const first = await release(Old);
      await user.apply(Old("db", ns).withSpec({ size: "small" }));
      await shows(Old, "small");
      const before = await children();
      // An entry that nobody moves tells when the server has forgotten the version.
      await world.applier("prober").apply(Old("probe", "default").withSpec({ size: "none" }));
      await first.stop();

      await world.installCrds([crd("v1", "v1alpha1")]);
      await waitFor("v1 to be served", () => user.serves(V1));
      await user.apply(V1("db", ns).withSpec({ size: "medium" }));
      if (when === "before") await release(V1);
      // Nothing can be listed while one object is stored at a version that has gone.
      const touch = { metadata: { labels: { stored: "v1" } } };
      for (const path of [world.path(V1, "db"), world.path(V1, "probe").replace(ns, "default")]) {
        await world.must("PATCH", `${path}?fieldManager=storage-migrator`, touch, "application/merge-patch+json");
      }
      const definition = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${crd("v1").metadata.name}`;
      const stored = { status: { storedVersions: ["v1"] } };
      await cluster().request("PATCH", `${definition}/status`, stored, "application/merge-patch+json");
      await world.installCrds([crd("v1")]);
      const probe = () => world.applier("other").apply(V1("probe", "default"), { dryRun: true });
      await waitFor("the server to forget v1alpha1", () =>
        probe().then(
          () => false,
          () => true,
        ),
      );
      if (when === "after") await release(V1);

      await user.apply(V1("db", ns).withSpec({ size: "large" }));
      await shows(V1, "large");
      const [settings, password, role] = await children();
      expect([settings, password, role].map((it) => it?.metadata.uid)).toEqual(before.map((it) => it?.metadata.uid));
      expect([settings?.data, password?.data, role?.metadata.labels?.size]).toEqual([
        { size: "large" },
        before[1]!.data,
        "large",
      ]);

      await user.delete(V1, "db", ns);
      await waitFor("the owner and its children to go", async () =>
        [await user.get(V1, "db", ns), ...(await children())].every((it) => it === undefined),
      );
      const leases: string[] = [];
      for await (const { metadata } of user.list(Lease, ns)) leases.push(metadata.name);
      expect(leases).toEqual([expect.stringMatching(/^db-operator-/)]);
      expect([errors, cleanedUp]).toEqual([[], ["db"]]);
    },
    120_000,
  );
});
