import { ConfigMap, Namespace, Secret, Service } from "gen-applyconfig/k8s/core/v1";
import { ClusterRole } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { expect, test } from "vitest";
import { createOperator, type OperatorOptions } from "../../src/controller.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { waitFor } from "../support/wait-for.js";
import { asAccount, grantRights, refusalsOf, unusedRights, withoutVerb } from "./rights.js";
import { slowWorld } from "./slow-world.js";
import { CRD, Stage, Website } from "./stage.js";

const transport = { request: () => expect.unreachable("No cluster is needed.") };
const operatorWith = (options: Partial<OperatorOptions>) =>
  createOperator({ fieldManager: "web", transport, ...options });

function rulesOf(configs: ReturnType<ReturnType<typeof createOperator>["rbac"]>): string[] {
  return configs.flatMap((config) => {
    const { metadata, rules = [] } = config.toJSON() as {
      metadata: { namespace?: string };
      rules?: Record<string, string[]>[];
    };
    return rules.map(
      ({ resources, resourceNames = [], verbs }) =>
        `${metadata.namespace ?? "*"} ${[...resources!, ...resourceNames].join(" ")}: ${verbs}`,
    );
  });
}

test("the rules are those of what control was told, and the user's", () => {
  const operator = operatorWith({ leaderElection: { name: "lead" } });
  operator
    .control(Website, { owns: [ConfigMap], reads: [Secret, ConfigMap], reconcile() {} })
    .watches(Service, () => []);
  const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["delete"] }];
  const configs = operator.rbac({ name: "web", namespace: "ops", rules });
  expect(configs.map((config) => config.toJSON().kind)).toEqual([
    "ServiceAccount",
    "ClusterRole",
    "ClusterRoleBinding",
    "Role",
    "RoleBinding",
  ]);
  expect(rulesOf(configs)).toEqual([
    "* websites: get,list,watch,patch",
    "* websites/status: patch",
    "* websites/finalizers: update",
    "* configmaps: get,list,watch,create,patch,delete",
    "* secrets: list,watch",
    "* services: get,list,watch",
    "* events: create,patch",
    "* pods: delete",
    "ops leases lead: get,create,patch",
  ]);
});

test("with namespaces, only cluster-scoped kinds get rights in the whole cluster", () => {
  const operator = operatorWith({ namespaces: ["a"], leaderElection: false });
  operator.control(ConfigMap, { reads: [Namespace], reconcile() {} });
  expect(rulesOf(operator.rbac({ name: "web", namespace: "ops" }))).toEqual([
    "a configmaps: get,list,watch",
    "a events: create,patch",
    "* namespaces: list,watch",
  ]);
  expect(() => operator.rbac({ name: "web" } as never)).toThrow(/^namespace: expected the name of one namespace/);
  expect(() => operatorWith({}).rbac({ name: "web", namespace: "ops" })).toThrow("Call control before rbac.");
});

test("children that get no owner reference need no right to the owner's finalizers", () => {
  const operator = operatorWith({});
  operator.control(Website, { owns: [ClusterRole, Namespace], reconcile() {} });
  expect(rulesOf(operator.rbac({ name: "web", namespace: "ops" })).join()).not.toContain("finalizers");
});

const apiServerArgs = ["--enable-admission-plugins=OwnerReferencesPermissionEnforcement"];

describeOnCluster("an operator with just its own rights", { crds: [CRD], audit: true, apiServerArgs }, (cluster) => {
  test("takes over the status of a built-in kind from a former manager", async () => {
    const stage = await Stage.on(cluster());
    const account = { name: stage.ns, namespace: stage.far };
    const statusOf = (ip: string) =>
      Service.status("web", stage.ns).withStatus({ loadBalancer: { ingress: [{ ip }] } });
    await stage.admin.apply(Service("web", stage.ns).withSpec({ type: "LoadBalancer", ports: [{ port: 80 }] }));
    await stage.admin.apply(statusOf("192.0.2.1"), { fieldManager: "former" });
    const errors: Error[] = [];
    const operator = operatorWith({
      transport: stage.link(asAccount(account)),
      namespaces: [stage.ns],
      leaderElection: false,
      migrateFrom: ["former"],
      onError: (error) => errors.push(error),
    });
    operator.control(Service, {
      reconcile: async (_, context) => void (await context.applyStatus(statusOf("192.0.2.2"))),
    });
    await grantRights(cluster(), operator.rbac(account));
    await operator.start();
    await operator.idle();
    await operator.stop();
    const { status } = (await stage.admin.get(Service, "web", stage.ns))!;
    expect([errors, status?.loadBalancer?.ingress?.[0]?.ip]).toEqual([[], "192.0.2.2"]);
  });

  // Each kind has one part here, so that no verb is used only for another part's sake.
  test("uses every verb that it is given, but for one that only admission asks for", async () => {
    const stage = await Stage.on(cluster());
    const { admin, ns } = stage;
    const account = { name: ns, namespace: stage.far };
    const operator = stage.operator({
      link: stage.link(asAccount(account)),
      options: {
        namespaces: [ns],
        namespace: stage.far,
        leaderElection: { leaseDuration: 90_000, renewDeadline: 60_000 },
      },
      owns: [ConfigMap, ClusterRole],
      reads: [Secret],
      watches: (controller) => controller.watches(Service, () => [], { labelSelector: "watched" }),
      conditions: true,
      async reconcile({ spec }, context) {
        await context.get(Service, "unselected");
        context.record({ reason: "Seen" });
        const children = [ConfigMap("blog"), ClusterRole(`${ns}-child`)].map((child) =>
          child.withLabels({ html: spec.html }),
        );
        await context.applyChildren((await context.get(Secret, "key")) ? children : []);
      },
    });
    const configs = operator.rbac(account);
    await grantRights(cluster(), configs);
    await operator.start();
    const labelled = (html?: string) =>
      waitFor(`children with ${html}`, async () => {
        const children = [await stage.page("blog"), await admin.get(ClusterRole, `${ns}-child`)];
        return children.every((child) => child?.metadata.labels?.html === html);
      });
    await admin.apply(Secret("key", ns));
    await stage.putSite("blog", "first");
    await labelled("first");
    await operator.idle();

    // It loses a race for each child, and then one against the owner's deletion.
    const catchUp = operator.link.lag(/configmaps|clusterroles/);
    const touched = [ConfigMap("blog", ns), ClusterRole(`${ns}-child`)].map((child) =>
      child.withLabels({ touched: "yes" }),
    );
    await admin.applyAll(touched);
    await stage.putSite("blog", "second");
    await labelled("second");
    catchUp();
    await admin.delete(Secret, "key", ns);
    await labelled(undefined);
    await operator.idle();
    operator.link.lag(/websites/);
    await admin.delete(Website, "blog", ns);
    await admin.apply(Secret("key", ns));
    await stage.gone("blog");
    await operator.stop();

    expect([operator.errors, refusalsOf(cluster(), account)]).toEqual([[], []]);
    expect(unusedRights(cluster(), account, configs)).toEqual([`${ns} websites/finalizers: update`]);
  });

  test.for([
    ["update", /cannot set blockOwnerDeletion/],
    ["create", /cannot create resource "configmaps"/],
  ] as const)("is refused without %s, which the audit log does not show as a verb", async ([verb, refusal]) => {
    const stage = await Stage.on(cluster());
    const account = { name: stage.ns, namespace: stage.far };
    await stage.putSite("blog");
    const operator = stage.operator({
      link: stage.link(asAccount(account)),
      options: { namespaces: [stage.ns] },
      owns: [ConfigMap],
      reconcile: async (_site, context) => void (await context.applyChildren([ConfigMap("blog")])),
    });
    await grantRights(cluster(), withoutVerb(operator.rbac(account), verb));
    await operator.start();
    expect((await waitFor("a refusal", () => operator.errors[0])).message).toMatch(refusal);
  });
});

test("a start that lacks a right names the cure, and quotes the server once", async () => {
  const { operator, state } = slowWorld({});
  operator.control(Website, { reconcile() {} });
  state.isRefusing = true;
  await expect(operator.start()).rejects.toThrow(
    /operator\.rbac\(\) gives all of its rights\. Cannot list websites\S* [^:]*The server said: No\./,
  );
});
