import { inspect } from "node:util";
import { createApplier, InvalidConfigError, type ReadinessRule } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { Job } from "gen-applyconfig/k8s/batch/v1";
import { ConfigMap, Secret } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { CRD, reportDone, Stage } from "../../controller/stage.js";
import { describeOnCluster } from "../../support/describe-cluster.js";
import { closedAfterTest } from "../../support/for-one-test.js";
import { waitFor } from "../../support/wait-for.js";

const containers = [{ name: "app", image: "web:1" }];
const labels = { app: "web" };
const web = (namespace: string) =>
  Deployment("web", namespace).withSpec({
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers } },
  });

/** Gives one verdict for objects of one name. */
const says =
  (name: string, status: "ready" | "progressing" | "failed", message = ""): ReadinessRule =>
  ({ metadata }) =>
    metadata.name === name ? { status, message } : undefined;

describeOnCluster("readiness of your own", { crds: [CRD] }, (cluster) => {
  async function setUp(readiness?: ReadinessRule) {
    const applier = closedAfterTest(
      createApplier({ fieldManager: "test", kubeConfig: cluster().kubeConfig, readiness }),
    );
    return { applier, namespace: await cluster().createNamespace() };
  }

  test("the call's rule goes first, then the applier's, then those built in", async () => {
    const { applier, namespace } = await setUp(says("a", "failed", "Says the\napplier."));
    const configs = [ConfigMap("a", namespace), ConfigMap("b", namespace)];
    await applier.applyAll(configs, { wait: true, readiness: says("a", "ready") });
    await applier.waitFor(ConfigMap, "a", namespace, { readiness: says("a", "ready") });
    const options = { readiness: says("other", "ready") };
    const failure = `ConfigMap ${namespace}/a has failed. Says the applier.`;
    await expect(applier.waitFor(ConfigMap, "a", namespace, options)).rejects.toThrow(failure);
    await expect(applier.applyAll(configs, { ...options, wait: true })).rejects.toMatchObject({
      errors: [{ message: failure }],
    });
    await applier.waitFor(ConfigMap, "b", namespace, options);
    await applier.waitFor(ConfigMap, "a", namespace, { until: () => true });
    await applier.apply(configs[0]!, options);
  });

  test("a rule is asked at each change, also of what has no status", async () => {
    const { applier, namespace } = await setUp();
    let asked = false;
    const readiness: ReadinessRule = ({ data }) => {
      asked = true;
      return { status: data ? "ready" : "progressing", message: "It needs data." };
    };
    const applying = applier.applyAll([ConfigMap("a", namespace)], { wait: true, readiness });
    await waitFor("the first verdict", () => asked);
    await applier.apply(ConfigMap("a", namespace).withData({ a: "1" }), { fieldManager: "other" });
    expect((await applying).get(ConfigMap, "a", namespace)?.data).toEqual({ a: "1" });
  });

  test.each<[RegExp, () => unknown]>([
    [/\): it threw: .*JSON/, () => JSON.parse("{")],
    [/\): it returned a Promise/, () => Promise.reject(new Error("late"))],
    [/\): expected it to return \{ status, message \} or undefined, got true/, () => true],
    [/\): expected it to return .* got null/, () => null],
    [/\)\.status: expected/, () => ({ status: "Ready", message: "" })],
    [/\)\.message: expected a string/, () => ({ status: "ready" })],
  ])("a faulty rule fails each object by name: %s", async (words, rule) => {
    const { applier, namespace } = await setUp(rule as ReadinessRule);
    const { errors } = await applier
      .applyAll([ConfigMap("a", namespace), web(namespace)], { wait: true })
      .catch((error) => error);
    errors.push(await applier.waitFor(ConfigMap, "a", namespace).catch((error: unknown) => error));
    expect(errors).toEqual(Array(3).fill(expect.any(InvalidConfigError)));
    for (const { message } of errors) expect(message).toMatch(words);
    expect(errors[1].message).toContain(`readiness(Deployment ${namespace}/web)`);
  });

  test("what a rule throws about a Secret is not shown", async () => {
    const { applier, namespace } = await setUp(({ data }) => JSON.parse(atob((data as { a: string }).a)));
    await applier.apply(Secret("a", namespace).withData({ a: btoa("hunter2") }));
    const error = await applier.waitFor(Secret, "a", namespace).catch((error: unknown) => error);
    expect(inspect(error)).toContain("it threw");
    expect(inspect(error)).not.toContain("hunter2");
  });

  test("children are judged by the call's rule and the operator's", async () => {
    const stage = await Stage.on(cluster());
    const operator = await stage.run({
      options: { readiness: ({ kind }) => ({ status: kind === "Deployment" ? "ready" : "failed", message: "" }) },
      async reconcile(site, context) {
        const children = [web(stage.ns), ConfigMap("a", stage.ns)];
        await context.applyChildren(children, { wait: true, readiness: says("a", "ready") });
        await reportDone(site, context);
      },
    });
    await stage.putSite("a");
    await stage.done("a");
    expect(operator.errors).toEqual([]);
  });

  test("child Jobs with a TTL get one warning for all owners", async () => {
    const stage = await Stage.on(cluster());
    const template = { spec: { containers, restartPolicy: "Never" } } as const;
    const operator = await stage.run({
      owns: [Job],
      async reconcile(site, context) {
        await context.applyChildren([
          Job(site.metadata.name, stage.ns).withSpec({ ttlSecondsAfterFinished: 0, template }),
        ]);
        await reportDone(site, context);
      },
    });
    for (const name of ["a", "b"]) await stage.putSite(name).then(() => stage.done(name));
    expect(operator.warnings).toEqual([
      expect.stringMatching(/children of a Website has ttlSecondsAfterFinished.*run again/),
    ]);
  });
});
