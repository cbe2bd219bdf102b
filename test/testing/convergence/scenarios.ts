// The project's own operators, which must pass.
import { unstructured } from "gen-applyconfig";
import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Secret, Service } from "gen-applyconfig/k8s/core/v1";
import type { ConvergenceStep, FakeCluster } from "gen-applyconfig/testing";
import { Database, XDatabase } from "../../../examples/claim-composite/generated/db.example.com/v1/index.js";
import { claimSyncer } from "../../../examples/claim-composite/sync.js";
import * as pg from "../../../examples/database/scenario.js";
import { Website } from "../../../examples/operator/generated/web.example.com/v1/index.js";
import { websiteOperator } from "../../../examples/operator/operator.js";
import { app, crdOf, page, remove, rollOut, type Scenario } from "./app.js";
import { Dns, everyFeature, KINDS, playKubelet } from "./every-feature.js";

const site = (html: string, isPublic = false) => Website("blog", "prod").withSpec({ html, public: isPublic });
const websites = (steps: ConvergenceStep<Set<string>>[], more: Partial<Scenario> = {}): Scenario => ({
  kinds: [Website, Deployment, Service, ConfigMap],
  outside: () => new Set<string>(),
  operator: (options, hosts) => websiteOperator(hosts, options),
  steps,
  ...more,
});

const database = (spec: object) => Database("orders", "prod").withSpec(spec);
const claims = (steps: ConvergenceStep[]): Scenario => ({
  kinds: [Database, XDatabase],
  operator: (options) => claimSyncer(options),
  steps,
  react(cluster) {
    for (const composite of cluster.list(XDatabase)) {
      const endpoint = `${composite.spec?.size}.example.com`;
      if (composite.status?.endpoint !== endpoint) cluster.update(composite, { status: { phase: "Ready", endpoint } });
    }
  },
});

const apps = (steps: ConvergenceStep<Dns>[], more: Partial<Scenario> = {}): Scenario => ({
  kinds: KINDS,
  outside: () => new Dns(),
  operator: everyFeature,
  react: playKubelet,
  steps,
  ...more,
});
const token = (value: string) => Secret("token", "prod").withLabels({ shared: "yes" }).withStringData({ token: value });
const limits = (pods: string) => page("limits", { pods }).withLabels({ limits: "yes" });
const inForeground = (cluster: FakeCluster) => cluster.delete(app(), { propagationPolicy: "Foreground" });
const all = { text: "1", password: true, size: "1Gi", mirror: "far", part: "1", image: "app:1", migrate: true };

export const SCENARIOS: Readonly<Record<string, Scenario>> = {
  website: websites([site("a", true), site("b"), remove(site("b"))]),
  "website, made again": websites([site("a"), remove(site("a")), site("b", true)]),
  "website, with drift": websites([site("a"), remove(ConfigMap("blog", "prod")), site("b")], { react: rollOut }),
  claim: claims([database({ size: "s" }), database({ size: "m", tags: { a: "1" } }), remove(database({}))]),
  "claim, made again": claims([database({ size: "s" }), remove(database({})), database({ size: "m" })]),
  database: pg.scenario([[pg.env("a"), pg.main("17.4"), pg.shop], pg.deleteBoth]),
  "database, upgraded": pg.scenario([[pg.env("a"), pg.main("17.4")], pg.env("b"), pg.main("17.5")]),
  reads: apps([
    app({ text: "1", token: "token", selector: "shared" }),
    token("first"),
    token("the second"),
    remove(token("")),
  ]),
  watches: apps([app({ text: "1", limits: true }), limits("1"), limits("2"), remove(limits(""))]),
  stages: apps([app({ image: "app:1", migrate: true }), app({ image: "app:2", migrate: true }), app()]),
  waiting: apps([
    app({ text: "1", image: "app:1", wait: true }),
    app({ image: "app:2", wait: true }),
    app({ text: "2" }),
  ]),
  data: apps([app({ password: true, size: "1Gi" }), app(), app({ password: true, size: "1Gi" }), inForeground]),
  remote: apps([app({ mirror: "far" }), app({ mirror: "near" }), remove(app()), app({ mirror: "far" })]),
  parts: apps([app({ part: "1" }), app({ part: "2" }), app(), app({ part: "3" })]),
  shared: apps([[app({ entry: "1" }), app({ entry: "2" }, "b")], app({ entry: "3" })]),
  optional: apps([
    app({ monitor: "/1" }),
    unstructured(crdOf("Monitor")),
    app({ monitor: "/2" }),
    remove(unstructured(crdOf("Monitor"))),
  ]),
  outside: apps([app({ host: true }), (_, dns) => dns.lose("a"), app(), app({ host: true }), remove(app())]),
  stalled: apps([app({ text: "1" }), app({ invalid: true }), app({ text: "2" })]),
  selector: apps([app({ text: "1" }), app({ text: "1" }).withLabels({ paused: "yes" }), app({ text: "2" })], {
    history: false,
  }),
  everything: apps([
    [token("first"), limits("1"), unstructured(crdOf("Monitor"))],
    app({ ...all, token: "token", limits: true, monitor: "/", host: true }),
    app({ ...all, text: "2", part: "2", image: "app:2", mirror: "near" }),
    remove(app()),
  ]),
};
