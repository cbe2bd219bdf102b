import { createFakeCluster } from "gen-applyconfig/testing";
import { expect, test } from "vitest";
import { Random } from "../differential/random.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { sendTo } from "../support/raw-request.js";
import { Agreement, changesOf, type Sample } from "./agreement.js";
import { builtInSamples, fullMetadata } from "./built-in-samples.js";
import { constrainedCrd, constrainedSpec } from "./constrained-crd.js";
import { rarerSamples } from "./rarer-samples.js";

/** The share of the changes to built-in objects that is tried. `CHANGES=1` tries all, and prints the counts. */
const SHARE = Number(process.env.CHANGES ?? 0.1);

/** The manual lists these. They count against the rate, but fail no test. */
const KNOWN_DIFFERENCES = [
  // A server's apply wraps the number round.
  /apply .* = 2147483648: .* into a value of type int32$/,
  // A server writes these lists as `null` when they are empty, and a create owns that.
  /create \S*(rules|podFailurePolicy|projected|sources)(\.0)? = .*: \.owners\./,
  /^EndpointSlice \d+, create (endpoints|ports)(\.0)? = .*: \.owners\./,
];

function samplesOf(prefix: string, list: typeof builtInSamples): Sample[] {
  return list.map(([{ apiVersion, kind, plural, namespaced }, content], index) => {
    const { metadata: own, ...rest } = content as { metadata?: object };
    const metadata = { name: `${prefix}${index}`, finalizers: ["example.com/a"], ...own };
    const object = { apiVersion, kind, ...rest, metadata };
    return { label: `${kind} ${index}`, object, plural, namespaced, isBuiltIn: true };
  });
}

const crds = [constrainedCrd];
const kinds = [...builtInSamples, ...rarerSamples].map(([kind]) => kind);

// Node ports and webhooks would leave a server of the pool unfit to lend again.
describeOnCluster("the fake and a real server, on seeded changes", { crds, unused: true }, (cluster) => {
  async function compare(title: string, samples: readonly Sample[], share: number): Promise<Agreement> {
    const agreement = new Agreement(sendTo(createFakeCluster({ kinds, crds })), cluster().request);
    const random = new Random(Number(process.env.FIRST_SEED ?? 1));
    for (const sample of samples) {
      const changes = changesOf(sample.object).filter(() => random.chance(share));
      await agreement.try(sample, changes, random);
    }
    if (process.env.CHANGES) process.stdout.write(`${title}: ${agreement.summary}\n`);
    const faults = [...agreement.wrongRefusals, ...agreement.wrongValues];
    expect(faults.filter((fault) => !KNOWN_DIFFERENCES.some((known) => known.test(fault)))).toEqual([]);
    expect(agreement.counts.objects).toEqual({ sent: 2 * samples.length, refused: 0, agreed: 2 * samples.length });
    expect(agreement.counts.changes.refused).toBeGreaterThan(agreement.counts.changes.sent / 3);
    return agreement;
  }

  test("agree on a custom resource", async () => {
    const samples = ["a", "b"].map((name) => {
      const metadata = { name, ...fullMetadata, finalizers: ["cleanup"] };
      const object = { apiVersion: "checked.example.com/v1", kind: "Constrained", metadata, spec: constrainedSpec };
      return { label: name, object, plural: "constraineds", namespaced: true, isBuiltIn: false };
    });
    expect((await compare("custom", samples, 1)).missedRefusals).toEqual([]);
  });

  test.for([
    ["usual", 0.02, builtInSamples],
    ["rarer", 0.15, rarerSamples],
  ] as const)("agree on %s built-in objects, but for at most %f of the refusals", async ([title, share, list]) => {
    const { missedRefusals, counts } = await compare(title, samplesOf(title, list), SHARE);
    expect(missedRefusals.length, JSON.stringify(missedRefusals, null, 1)).toBeLessThan(counts.changes.refused * share);
  });
});
