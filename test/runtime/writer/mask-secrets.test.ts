import { inspect } from "node:util";
import type { Applier } from "gen-applyconfig";
import { Secret } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";
import { installWebhook } from "../../scenarios/webhook.js";
import { failureOf, World, resultOf } from "../../scenarios/world.js";
import { describeOnCluster } from "../../support/describe-cluster.js";

const VALUES = {
  line: "hunter2hunter2\n",
  quoted: 'swordfish"quoted\\',
  pem: "firstline\nsecondline\n",
  pin: "9731",
  wide: "pässwörd",
};
const LEAK = /hunter2|swordfish|firstline|secondline|9731|sswö|sswÃ|aHVudGVy|c3dvcmRm|OTczMQ/;

describeOnCluster("a webhook that quotes a Secret", {}, (cluster) => {
  test.for(["denial", "denial as a conflict", "warning"])("is masked in a %s on every path", async (mode) => {
    const world = await World.on(cluster());
    const { ns } = world;
    let armed = false;
    await installWebhook(world, "secrets", ["CREATE", "UPDATE", "DELETE"], ({ object, oldObject }) => {
      const encoded = Object.values<string>({ ...oldObject?.data, ...object?.data });
      const decoded = encoded.map((value) => Buffer.from(value, "base64").toString());
      if (!armed) return {};
      const quoted = decoded.map((value) => JSON.stringify(value));
      if (mode === "warning") return { warnings: [...encoded, ...quoted].map((value) => `weak: ${value}`) };
      const code = mode === "denial" ? 403 : 409;
      return {
        allowed: false,
        status: { code, message: `weak: ${[...encoded, ...decoded, ...quoted].join(" and ")}` },
      };
    });

    const prune = (name: string) => ({ applySet: `set-${name}`, namespace: ns });
    const rejecting = async (run: Promise<{ errors: readonly Error[] }>) => {
      for (const error of (await resultOf(run)).errors) throw error;
    };
    const paths: Record<string, (applier: Applier, name: string, live: Secret) => Promise<unknown>> = {
      create: (applier, name) => applier.apply(Secret(`${name}-new`, ns).withStringData(VALUES)),
      "another's keys": (applier, name) =>
        applier.apply(Secret(name, ns).withLabels({ a: "1" }), { fieldManager: "other" }),
      "three-way": (_, name) =>
        world.applier("other", { strategy: "three-way" }).apply(Secret(name, ns).withLabels({ a: "1" })),
      diff: (applier, name) => applier.diff(Secret(name, ns)),
      addFinalizer: (applier, _, live) => applier.addFinalizer({ ...live, data: undefined }, "example.com/b"),
      removeFinalizer: (applier, _, live) => applier.removeFinalizer(live, "example.com/a"),
      release: (applier, _, live) => applier.release(Secret, live, ["data.pin"]),
      migrate: (applier, _, live) => applier.migrate(Secret, live, { from: ["app"], fieldManager: "new" }),
      delete: (applier, name) => applier.delete(Secret, name, ns),
      prune: (applier, name) => rejecting(applier.deleteSet(prune(name))),
    };
    for (const [index, [path, act]] of Object.entries(paths).entries()) {
      armed = false;
      const name = `s${index}`;
      const config = Secret(name, ns)
        .withStringData(VALUES)
        .withFinalizers(path === "removeFinalizer" && "example.com/a");
      const live = (await world.applier("app").applyAll([config], { prune: prune(name) })).get(Secret, name)!;
      armed = true;
      const acting = act(world.applier("app"), name, live);
      const said =
        mode !== "warning"
          ? inspect(await failureOf(acting), { depth: 9 })
          : await acting.then(() => world.warnings.splice(0).join("\n"));
      expect.soft(said, path).toMatch(/weak: "?\*\*\*|is not shown/);
      expect.soft(said, path).not.toMatch(LEAK);
    }
  });
});
