import { expect, test } from "vitest";
import { Api } from "../../src/http/api.js";
import { findResource } from "../../src/tools/find-resource.js";
import { servedVersions } from "../../src/cluster/served-resources.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { closedAfterTest } from "../support/for-one-test.js";
import { waitFor } from "../support/wait-for.js";
import { crd } from "./objects.js";

const NAMES = [
  ...["deploy", "deployment", "deployments.apps", "deployment.v1.apps", "Deployment", "deploy.apps", "DEPLOYMENTS"],
  ...["deployments.example.com", "deployment.v1.example.com", "svc", "service", "service.example.com", "pods.v1."],
  ...[
    "events",
    "event.events.k8s.io",
    "hpa",
    "horizontalpodautoscalers.v1.autoscaling",
    "storageclass.storage",
    "wd",
    "widget",
    "cm",
  ],
  ...["widgets.example", "ns", "deployment.v9.apps", "nothing", "pods.apps"],
];

// The older server has no aggregated discovery.
for (const version of [undefined, "1.21.2"]) {
  describeOnCluster(`kinds are named as in kubectl (${version ?? "default version"})`, { version }, (cluster) => {
    test("with clashing CRDs, and a broken aggregated API", async () => {
      await cluster().installCrds([
        ...["Deployment", "Service", "Cm"].map((kind) => crd("example.com", kind, {})),
        ...["example.com", "a.example.com"].map((group) => crd(group, "Widget", {}, { names: { shortNames: ["wd"] } })),
      ]);
      // Its Service does not exist, so the server answers for it without calling anything.
      const service = { name: "absent", namespace: "default" };
      const created = await cluster().request("POST", "/apis/apiregistration.k8s.io/v1/apiservices", {
        metadata: { name: "v1.broken.example.com" },
        spec: { group: "broken.example.com", version: "v1", service, groupPriorityMinimum: 18000, versionPriority: 1 },
      });
      expect(created.status).toBe(201);
      const api = closedAfterTest(new Api({ kubeConfig: cluster().kubeConfig, retry: false }));
      // An old server lists a CRD's group some time after it serves it.
      const served = await waitFor("every group to be listed, and the API to show as broken", async () => {
        const versions = await servedVersions(api);
        const ofGroup = (group: string) => versions.find(({ apiVersion }) => apiVersion === `${group}/v1`);
        const listed = ["example.com", "a.example.com", "broken.example.com"].every(ofGroup);
        return listed && !ofGroup("broken.example.com")!.resources ? versions : undefined;
      });

      for (const name of NAMES) {
        const { stderr } = await cluster().kubectl(["get", name, "x", "-v=6"]);
        const asked = /https:\/\/[^/]+\/apis?\/(\S+?)\/(?:namespaces\/default\/)?(\w+)\/x\b/.exec(stderr);
        if (!asked) expect(() => findResource(served, name), name).toThrow(/serves no kind.*broken.example.com\/v1/);
        else expect(findResource(served, name), name).toMatchObject({ apiVersion: asked[1], plural: asked[2] });
      }
    });
  });
}
