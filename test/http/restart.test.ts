import { beforeAll, expect, test } from "vitest";
import type { ApplierEvent } from "../../src/http/events.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { accountToken, allowConfigMaps } from "./accounts.js";
import { useKubeConfig } from "./set-up.js";
import { connect } from "./writer.js";

describeOnCluster("a server that restarts", {}, (cluster) => {
  // Not admin, who bypasses RBAC and so never meets the 403 of a server that has just started.
  let token: string;
  beforeAll(async () => {
    token = await accountToken(cluster(), "operator");
    await allowConfigMaps(cluster());
  });

  test.each([
    ["SIGKILL", 2000],
    ["SIGTERM", 16],
  ] as const)(
    "%s in the middle of 2,000 applies, %i at once, loses none",
    { timeout: 400_000 },
    async (signal, concurrency) => {
      useKubeConfig({ server: cluster().url, "certificate-authority": cluster().caFile }, { token });
      const namespace = await cluster().createNamespace();
      const events: ApplierEvent[] = [];
      // A loaded machine can take minutes to start a server. Short waits meet its first moments, unless thousands retry.
      const client = connect({
        retry: { deadline: 300_000, maxDelay: concurrency > 100 ? 5000 : 200 },
        onEvent: (event) => events.push(event),
      });

      let next = 0;
      let done = 0;
      let restarted: Promise<void> | undefined;
      let onKilled!: () => void;
      const killed = new Promise<void>((resolve) => (onKilled = resolve));
      async function work() {
        for (let index = next++; index < 2000; index = next++) {
          // However late the signal lands, the applies are not over by then.
          if (index === 1999) await killed;
          await client.write(`item-${index}`, `${index}`, { namespace });
          if (++done === 1000)
            restarted = cluster().killApiServer(signal).finally(onKilled).then(cluster().restartApiServer);
        }
      }
      await Promise.all(Array.from({ length: concurrency }, work));
      await restarted;

      const { items } = (await cluster().request("GET", `/api/v1/namespaces/${namespace}/configmaps`)).body;
      const values = items.map((item: { data: { value: string } }) => Number(item.data.value));
      expect(values.sort((a: number, b: number) => a - b)).toEqual([...Array(2000).keys()]);
      expect(events).toContainEqual(expect.objectContaining({ type: "retry", reason: "Unreachable" }));
    },
  );
});
