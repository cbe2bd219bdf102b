import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { createApplier, type Applicable, type LiveObject } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { Service } from "gen-applyconfig/k8s/core/v1";
import { parse } from "yaml";
import { objectPath } from "../../src/http/resource-path.js";
import { startCluster } from "../../test/support/cluster.js";
import { median, type Suite } from "../suite.js";

const RECONCILES = 1000;
const ROUNDS = 7;

setFlagsFromString("--expose-gc");
const collectGarbage: () => void = runInNewContext("gc");

const labels = { app: "web" };
const deployment = () =>
  Deployment("web", "default")
    .withLabels(labels)
    .withSpec({
      paused: false,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: {
          containers: [
            {
              name: "app",
              image: "web:1",
              ports: [{ containerPort: 80 }],
              env: [
                { name: "MODE", value: "live" },
                { name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
              ],
              resources: { limits: { cpu: "1000m", memory: "1Gi" } },
            },
          ],
        },
      },
    });
const service = () =>
  Service("web", "default")
    .withLabels(labels)
    .withSpec({ selector: labels, ports: [{ port: 80 }] });

async function microsecondsEach(act: (index: number) => Promise<unknown>): Promise<number> {
  // Or this loop would pay for collecting what was made for it.
  collectGarbage();
  await sleep(200);
  const start = process.cpuUsage();
  for (let index = 0; index < RECONCILES; index++) await act(index);
  const { user, system } = process.cpuUsage(start);
  return (user + system) / RECONCILES;
}

/** Steady reconciles against a real server, while another client writes status before each one. */
export const skipping: Suite = async function* () {
  const cluster = await startCluster();
  try {
    await cluster.installCrds([parse(readFileSync("examples/operator/website.yaml", "utf8"))]);
    let requests = 0;
    const onEvent = ({ type }: { type: string }) => void (type === "request" && requests++);
    const applier = createApplier({ fieldManager: "bench", kubeConfig: cluster.kubeConfig, onEvent });
    const Website = await applier.kind("web.example.com/v1", "Website");
    const cases = [
      [Deployment, deployment, (turn: number) => ({ observedGeneration: turn })],
      [
        Service,
        service,
        (turn: number) => ({
          conditions: [
            {
              type: "Turn",
              status: "True",
              reason: "Turn",
              message: `${turn}`,
              lastTransitionTime: "2026-01-01T00:00:00Z",
            },
          ],
        }),
      ],
      [
        Website,
        () => Website("web", "default").withSpec({ html: "Hello", public: true }),
        (turn: number) => ({ host: `${turn}` }),
      ],
    ] as const;

    for (const [kind, build, status] of cases) {
      const path = objectPath({ ...kind, namespace: "default", name: "web", subresource: "status" });
      // The reply to a create proves no skip, so the object is also updated once.
      await applier.apply(build());
      await applier.apply(build());
      requests = 0;
      const lives: LiveObject[] = [];
      for (let turn = 1; turn <= RECONCILES; turn++) {
        const reply = await cluster.request("PATCH", path, { status: status(turn) }, "application/merge-patch+json");
        if (reply.status !== 200) throw new Error(reply.text);
        lives.push(reply.body);
        await applier.apply(build(), { live: reply.body });
      }
      const versions = new Set(lives.map((live) => (live.metadata as { resourceVersion: string }).resourceVersion))
        .size;
      const detail = `${RECONCILES} reconciles over ${versions} versions of the object`;
      yield { name: `${kind.kind}: requests once settled`, detail, value: requests };

      // Each apply gets a config and a copy of its own, made beforehand, as in a real reconcile.
      const [skips, sends]: number[][] = [[], []];
      const latest = JSON.stringify(lives.at(-1));
      for (let round = 0; round < ROUNDS; round++) {
        const configs = Array.from({ length: 2 * RECONCILES }, (): Applicable<unknown> => build());
        const copies = lives.map(() => JSON.parse(latest));
        requests = 0;
        skips!.push(await microsecondsEach((index) => applier.apply(configs[index]!, { live: copies[index] })));
        if (requests > 0) throw new Error("An apply that was meant to be skipped was sent.");
        sends!.push(await microsecondsEach((index) => applier.apply(configs[RECONCILES + index]!)));
      }
      const [skip, send] = [median(skips!), median(sends!)];
      yield {
        name: `${kind.kind}: CPU to skip, against sending`,
        detail: `${skip.toFixed(0)} µs against ${send.toFixed(0)} µs`,
        value: skip / send,
      };
    }
    await applier.close();
  } finally {
    await cluster.stop();
  }
};
