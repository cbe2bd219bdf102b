import { Lease } from "gen-applyconfig/k8s/coordination.k8s.io/v1";
import { ConfigMap, Event as CoreEvent, Secret } from "gen-applyconfig/k8s/core/v1";
import { Event } from "gen-applyconfig/k8s/events.k8s.io/v1";
import { createFakeCluster } from "gen-applyconfig/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { customSubject } from "../differential/custom-subjects.js";
import { string, struct } from "../differential/menu.js";
import type { RawReply } from "../support/raw-request.js";
import { waitFor } from "../support/wait-for.js";
import { onBothServers, TestNamespace } from "./both-servers.js";

const { crd, constructor: Widget } = customSubject("Watched", struct({ color: string, shape: string }), {});
Object.assign((crd as RawReply["body"]).spec.versions[0], { selectableFields: [{ jsonPath: ".spec.color" }] });

const labels = (tier: string | null) => ({ metadata: { labels: { tier } } });
const brief = ({ type, object }: RawReply["body"]) => `${type} ${object.metadata.name}`;
const names = ({ items }: RawReply["body"]) => items.map(({ metadata }: RawReply["body"]) => metadata.name);
const partial = (as: string) => `application/json;as=${as};g=meta.k8s.io;v=v1,application/json`;
const NOW = "2025-01-01T00:00:00.000000Z";

onBothServers({ kinds: [ConfigMap], crds: [crd!] }, (newNamespace) => {
  test("a watch from a version gives each later change once, at the version of its write", async () => {
    const [ns, other] = [await newNamespace(), await newNamespace()];
    const from = (await ns.create(ConfigMap, "old")).metadata.resourceVersion;
    const added = await ns.create(ConfigMap, "a", { metadata: { finalizers: ["example.com/hold"] } });
    await other.create(ConfigMap, "elsewhere");
    const watch = await ns.watch(ConfigMap, `resourceVersion=${from}`);
    const modified = await ns.patch(ConfigMap, "a", { data: { k: "v" } });
    await ns.patch(ConfigMap, "a", { data: { k: "v" } });
    await ns.post(ConfigMap, "rehearsed", {}, "?dryRun=All");
    const marked = await ns.delete(ConfigMap, "a");
    await ns.delete(ConfigMap, "a");
    await ns.patch(ConfigMap, "a", { metadata: { finalizers: null } });

    const events = await watch.take(4);
    const { resourceVersion } = events[3].object.metadata;
    expect(Number(resourceVersion)).toBeGreaterThan(Number(marked.metadata.resourceVersion));
    expect(events).toEqual([
      { type: "ADDED", object: added },
      { type: "MODIFIED", object: modified },
      { type: "MODIFIED", object: marked },
      { type: "DELETED", object: { ...marked, metadata: { ...marked.metadata, resourceVersion } } },
    ]);
  });

  test("a watch from version 0 starts with what exists", async () => {
    const ns = await newNamespace();
    await ns.create(Widget, "a");
    const watch = await ns.watch(Widget, "");
    expect(brief(await watch.next())).toBe("ADDED a");
    await ns.delete(Widget, "a");
    expect(brief(await watch.next())).toBe("DELETED a");
  });

  test.each([
    ["labelSelector=tier%3Dweb", labels("web"), labels("db")],
    ["fieldSelector=spec.color%3Dred", { spec: { color: "red" } }, { spec: { color: null } }],
  ])("objects enter and leave a watch with %s", async (selector, inside, outside) => {
    const ns = await newNamespace();
    const from = (await ns.create(Widget, "a")).metadata.resourceVersion;
    const watch = await ns.watch(Widget, `${selector}&resourceVersion=${from}`);
    await ns.patch(Widget, "a", inside);
    await ns.patch(Widget, "a", { spec: { shape: "round" } });
    const left = await ns.patch(Widget, "a", outside);
    await ns.delete(Widget, "a");
    await ns.create(Widget, "b", inside);
    const events = await watch.take(4);
    expect(events.map(brief)).toEqual(["ADDED a", "MODIFIED a", "DELETED a", "ADDED b"]);
    expect(events[2].object).toMatchObject(inside);
    expect(events[2].object.metadata.resourceVersion).toBe(left.metadata.resourceVersion);
  });

  test("fields select lists and watches, and a field that is not selectable is refused", async () => {
    const ns = await newNamespace();
    await ns.create(Secret, "a", { type: "example.com/x=y" });
    const watch = await ns.watch(Secret, "fieldSelector=metadata.name%3Dc");
    await ns.create(Secret, "b");
    await ns.create(Secret, "c");
    expect(brief(await watch.next())).toBe("ADDED c");
    const select = async (selector: string) =>
      names(await ns.list(Secret, `fieldSelector=${encodeURIComponent(selector)}`));
    expect(await select("metadata.name==b")).toEqual(["b"]);
    expect(await select("metadata.name=b,metadata.name=c")).toEqual([]);
    expect(await select(`type=Opaque,metadata.name!=b,metadata.namespace=${ns.name}`)).toEqual(["c"]);
    expect(await select("type=example.com/x\\=y")).toEqual(["a"]);
    for (const [kind, selector] of [
      [Widget, "spec.shape%3Da"],
      [ConfigMap, "data.a%3Da"],
      [Secret, "type"],
    ] as const) {
      expect((await ns.send("GET", `${ns.path(kind)}?fieldSelector=${selector}`)).status, selector).toBe(400);
    }
  });

  test("a watch ends at its timeout, after a bookmark from which the next one goes on", async () => {
    const ns = await newNamespace();
    const from = (await ns.create(ConfigMap, "a")).metadata.resourceVersion;
    const query = "allowWatchBookmarks=true&labelSelector=tier";
    let unseen = await ns.create(ConfigMap, "unseen");
    const versionOf = ({ metadata }: RawReply["body"]) => Number(metadata.resourceVersion);
    // A loaded server may miss the moment for its bookmark, and a slow write may come after that moment.
    const coveringBookmark = async () => {
      const watch = await ns.watch(ConfigMap, `${query}&resourceVersion=${from}&timeoutSeconds=4`);
      unseen = await ns.patch(ConfigMap, "unseen", { data: { after: unseen.metadata.resourceVersion } });
      let last;
      for (let event = await watch.next(); event; event = await watch.next()) last = event;
      return last && versionOf(last.object) >= versionOf(unseen) ? last : undefined;
    };
    const bookmark = await waitFor("a bookmark that is as new as the last write", coveringBookmark, 90_000);
    expect(bookmark).toMatchObject({ type: "BOOKMARK", object: { kind: "ConfigMap" } });
    const { resourceVersion } = bookmark.object.metadata;
    await ns.create(ConfigMap, "b", labels("web"));
    expect(brief(await (await ns.watch(ConfigMap, `${query}&resourceVersion=${resourceVersion}`)).next())).toBe(
      "ADDED b",
    );
  });

  test("a version that is too old gives one error inside a 200", async () => {
    const ns = await newNamespace();
    await ns.create(Widget, "a");
    if ("expireWatches" in ns.transport) ns.transport.expireWatches();
    const watch = await ns.watch(Widget, "resourceVersion=2");
    const status = {
      kind: "Status",
      code: 410,
      reason: "Expired",
      message: expect.stringMatching(/^too old resource/),
    };
    expect(await watch.take(2)).toMatchObject([{ type: "ERROR", object: status }, undefined]);
  });

  test("every page of a list shows the moment of the first", async () => {
    const ns = await newNamespace();
    for (const name of ["a", "b", "c"]) await ns.create(Widget, name);
    const first = await ns.list(Widget, "limit=1");
    await ns.delete(Widget, "b");
    await ns.create(Widget, "d");
    const rest = await ns.list(Widget, `limit=5&continue=${first.metadata.continue}`);
    expect([names(first), names(rest)]).toEqual([["a"], ["b", "c"]]);
    const watch = await ns.watch(Widget, `resourceVersion=${rest.metadata.resourceVersion}`);
    expect((await watch.take(2)).map(brief)).toEqual(["DELETED b", "ADDED d"]);
  });

  test("a client can ask for metadata only", async () => {
    const ns = await newNamespace();
    const { metadata } = await ns.create(Secret, "a", { stringData: { k: "v" } });
    const read = async (path: string, as: string) =>
      JSON.parse((await ns.transport.request({ method: "GET", path, headers: { accept: partial(as) } })).body);
    const object = { apiVersion: "meta.k8s.io/v1", kind: "PartialObjectMetadata", metadata };
    expect(await read(ns.path(Secret, "a"), "PartialObjectMetadata")).toEqual(object);
    const list = await read(ns.path(Secret), "PartialObjectMetadataList");
    expect([list.kind, list.items]).toEqual(["PartialObjectMetadataList", [object]]);
    expect(await (await ns.watch(Secret, "", partial("PartialObjectMetadata"))).next()).toEqual({
      type: "ADDED",
      object,
    });
  });

  test("a Lease is written by version, with times in microseconds", async () => {
    const ns = await newNamespace();
    expect((await ns.post(Lease, "l", { spec: { renewTime: "2025-01-01T00:00:00.000Z" } })).status).toBe(400);
    const lease = await ns.create(Lease, "l", { spec: { holderIdentity: "a", renewTime: NOW } });
    const take = (holderIdentity: string) =>
      ns.send("PUT", ns.path(Lease, "l"), { ...lease, spec: { holderIdentity } });
    expect([(await take("")).body.spec, (await take("c")).status]).toEqual([{ holderIdentity: "" }, 409]);
  });

  test("both groups of Events hold the same objects, and the newer one is strict", async () => {
    const ns = await newNamespace();
    const regarding = { apiVersion: "v1", kind: "ConfigMap", namespace: ns.name, name: "c" };
    const reporter = { reportingController: "example.com/test", reportingInstance: "one" };
    const event = { eventTime: NOW, type: "Normal", reason: "Seen", action: "See", note: "hi", regarding, ...reporter };
    const watch = await ns.watch(CoreEvent, "fieldSelector=involvedObject.name%3Dc");
    await ns.create(Event, "e", event);
    const converted = {
      apiVersion: "v1",
      message: "hi",
      involvedObject: regarding,
      reportingComponent: "example.com/test",
    };
    expect((await watch.next()).object).toMatchObject(converted);
    await ns.patch(Event, "e", { series: { count: 2, lastObservedTime: NOW } });
    await ns.create(CoreEvent, "old", { involvedObject: regarding, message: "old", count: 3 });
    expect((await ns.list(Event, "fieldSelector=regarding.name%3Dc")).items).toMatchObject([
      { note: "hi", series: { count: 2 } },
      { note: "old", deprecatedCount: 3 },
    ]);

    const faultOf = async (request: Promise<RawReply>) => (await request).body.details?.causes?.[0].field;
    expect(await faultOf(ns.tryPatch(Event, "e", { note: "changed" }))).toBe("message");
    expect(await faultOf(ns.post(Event, "f", { ...event, action: undefined }))).toBe("action");
    expect(await faultOf(ns.post(Event, "f", { ...event, type: "Odd" }))).toBe("type");
    expect(await faultOf(ns.post(Event, "f", { ...event, note: "x".repeat(1025) }))).toBe("message");
    expect(await faultOf(ns.post(Event, "f", { ...event, series: { count: 1, lastObservedTime: NOW } }))).toBe(
      "series.count",
    );
  });
});

describe("the fake's own", () => {
  test("expireWatches ends open watches and lists in pages", async () => {
    const cluster = createFakeCluster();
    const ns = await TestNamespace.on(cluster);
    for (const name of ["a", "b"]) await ns.create(Secret, name);
    const { metadata } = await ns.list(Secret, "limit=1");
    const watch = await ns.watch(Secret, `resourceVersion=${metadata.resourceVersion}`);
    cluster.expireWatches();
    expect(await watch.take(2)).toMatchObject([{ type: "ERROR", object: { code: 410 } }, undefined]);
    expect(cluster.requests.at(-1)).toMatchObject({ verb: "list", watch: true, kind: "Secret", status: 200 });
    expect((await ns.send("GET", `${ns.path(Secret)}?continue=${metadata.continue}`)).status).toBe(410);
  });

  test("old changes are forgotten, while an open watch that reads late misses none", async () => {
    const cluster = createFakeCluster();
    const ns = await TestNamespace.on(cluster);
    const from = `resourceVersion=${(await ns.list(Secret)).metadata.resourceVersion}`;
    const open = await ns.watch(Secret, from);
    for (let index = 0; index < 20_000; index++) cluster.seed(Secret(`s${index}`, ns.name));
    expect(new Set((await open.take(20_000)).map(brief)).size).toBe(20_000);
    expect(await (await ns.watch(Secret, from)).next()).toMatchObject({ object: { code: 410 } });
  });

  test("a quiet watch gets a bookmark each minute, and leaving it or aborting leaves no timer", async () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const [cluster, controller] = [createFakeCluster(), new AbortController()];
    const path = "/api/v1/secrets?watch=true&allowWatchBookmarks=true&timeoutSeconds=300";
    const request = { method: "GET", path, headers: {} } as const;
    const [left, aborted] = [
      await cluster.stream(request),
      await cluster.stream({ ...request, signal: controller.signal }),
    ];
    const reading = aborted.body[Symbol.asyncIterator]().next();
    controller.abort();
    expect((await reading).done).toBe(true);
    vi.advanceTimersByTime(60_000);
    for await (const chunk of left.body) {
      expect(String(chunk)).toContain('"BOOKMARK"');
      break;
    }
    expect(vi.getTimerCount()).toBe(0);
  });
});
