import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { parseAllDocuments } from "yaml";
import { Database, XDatabase } from "../../examples/claim-composite/generated/db.example.com/v1/index.js";
import { claimSyncer } from "../../examples/claim-composite/sync.js";
import type { Scenario } from "./world.js";

const crds = parseAllDocuments(readFileSync("examples/claim-composite/databases.yaml", "utf8")).map((crd) =>
  crd.toJS(),
);

export const claims: Scenario[] = [true, false].map((existed) => ({
  topic: "claim and composite",
  title: `${existed ? "an existing" : "a new"} claim and its composite stay in step`,
  since: 22,
  async run(world) {
    await world.installCrds(crds);
    const metadata = { labels: { team: "a", tier: "gold" }, annotations: { note: "hello" } };
    const spec = { size: "small", tags: { env: "prod", cost: "42" } };
    const claimRef = { name: "db", namespace: world.ns };
    await world.create(
      Database,
      { metadata: { name: "db", ...metadata }, spec: { ...spec, connectionSecret: "s" } },
      "team",
    );
    if (existed) {
      await world.create(
        XDatabase,
        { metadata: { name: world.ns, ...metadata }, spec: { ...spec, claimRef } },
        "claim-syncer",
      );
      await world.update(Database, "db", { spec: { compositeName: world.ns } }, "claim-syncer");
      await world.update(Database, "db", { status: { phase: "Old", endpoint: "old" } }, "claim-syncer", "status");
      // An update could not remove this from the composite, which is why the controller switched.
      await world.update(Database, "db", { spec: { tags: { cost: null } } }, "team");
    }
    /** Runs the operator until it has settled, and gives the number of applies that it sent. */
    async function run() {
      const errors: Error[] = [];
      const operator = claimSyncer({
        transport: world.cluster?.transport ?? world.transport,
        namespaces: [world.ns],
        onError: (error) => errors.push(error),
        onWarning: () => {},
      });
      await operator.start();
      await operator.idle();
      await operator.stop();
      if (errors[0]) throw errors[0];
      return operator.stats().sent;
    }
    await run();
    const { compositeName } = (await world.read(Database, "db")).spec;
    expect((await world.read(XDatabase, compositeName)).spec.tags).toEqual(existed ? { env: "prod" } : spec.tags);

    await world.update(
      XDatabase,
      compositeName,
      { metadata: { labels: { revision: "7" } }, spec: { resources: ["vm"] } },
      "composer",
    );
    await world.update(XDatabase, compositeName, { status: { phase: "Ready", revision: 7 } }, "composer", "status");
    await world.update(Database, "db", { status: { secretWritten: true } }, "secret-writer", "status");
    await world.update(
      Database,
      "db",
      { metadata: { labels: { tier: null } }, spec: { size: "large", tags: { cost: null } } },
      "team",
    );
    await run();
    expect(await run()).toBe(0);

    const [claim, composite] = [await world.read(Database, "db"), await world.read(XDatabase, compositeName)];
    expect(composite.spec).toEqual({ size: "large", tags: { env: "prod" }, claimRef, resources: ["vm"] });
    const lessMarks = (entries: object) =>
      Object.fromEntries(Object.entries(entries).filter(([key]) => !key.startsWith("gen-applyconfig/")));
    expect([composite.metadata.labels, composite.metadata.annotations].map(lessMarks)).toEqual([
      { team: "a", revision: "7" },
      { note: "hello" },
    ]);
    expect(claim.spec).toEqual({ size: "large", tags: { env: "prod" }, connectionSecret: "s", compositeName });
    expect([claim.metadata.labels, claim.status]).toEqual([{ team: "a" }, { phase: "Ready", secretWritten: true }]);
  },
}));
