import { expect, onTestFinished, test } from "vitest";
import { kindConstructor } from "../../src/builder/kind-constructor.js";
import { createOperator, TerminalError } from "../../src/controller.js";
import { readCrd } from "../../src/openapi/read-crd.js";
import { createFakeCluster } from "../../src/testing.js";
import { crdOf, type App, type Context } from "../testing/convergence/app.js";

const crd = crdOf("Flat");
const versions = crd.spec.versions.map(({ subresources, ...version }) => version);
const Flat = kindConstructor<typeof App>(readCrd({ ...crd, spec: { ...crd.spec, versions } })[0]!);
const flat = Flat("a", "prod");
const bought = flat.withStatus({ id: "bought" });

async function reconciled(reconcile: (context: Context) => Promise<unknown>) {
  const cluster = createFakeCluster({ kinds: [Flat] });
  cluster.seed(flat.withSpec({ size: 1 }));
  const errors: string[] = [];
  const onError = ({ message }: Error) => errors.push(message);
  const operator = createOperator({ fieldManager: "flats", transport: cluster, leaderElection: false, onError });
  onTestFinished(() => operator.stop());
  operator.control(Flat, {
    async reconcile(_, context) {
      await reconcile(context).catch((error) => Promise.reject(new TerminalError(error.message)));
    },
  });
  await operator.start();
  await operator.idle();
  return { errors, stored: cluster.get(Flat, "a", "prod") };
}

test.for<[string, (context: Context) => Promise<unknown>]>([
  ["a second status", ({ applyStatus }) => applyStatus(flat.withStatus({ phase: "Ready" }))],
  ["a label", ({ apply }) => apply(flat.withLabels({ seen: "yes" }))],
])("with no status subresource, %s may not erase the status", async ([, second]) => {
  const { errors, stored } = await reconciled((context) => context.applyStatus(bought).then(() => second(context)));
  expect(errors).toEqual([expect.stringMatching(/would erase status\.id.*no status subresource/)]);
  expect(stored?.status).toEqual({ id: "bought" });
});

test("with no status subresource, an apply may build on the status", async () => {
  const { errors, stored } = await reconciled(async ({ apply, applyStatus }) => {
    await applyStatus(bought);
    await apply(bought.withLabels({ seen: "yes" }));
  });
  expect(errors).toEqual([]);
  expect(stored).toMatchObject({ metadata: { labels: { seen: "yes" } }, status: { id: "bought" } });
});
