import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { setEnv, tempFiles } from "./for-one-test.js";
import { findBinaries, missingBinaries } from "./binaries.js";
import { waitFor } from "./wait-for.js";

const assets = { "kube-apiserver": "#!/bin/sh\necho Kubernetes v1.30.1", etcd: "", kubectl: "" };

test("KUBEBUILDER_ASSETS serves unless another version is asked for", async () => {
  const file = tempFiles(assets);
  setEnv({ KUBEBUILDER_ASSETS: file(""), KUBERNETES_VERSION: undefined, XDG_CACHE_HOME: file("cache"), PATH: "" });
  expect(await findBinaries()).toEqual({ folder: file(""), version: "1.30.1" });
  expect(missingBinaries("1.30.1")).toBeUndefined();
  expect(missingBinaries("1.29.4")).toMatch(/1\.29\.4 is not installed.*micromamba.*KUBEBUILDER_ASSETS/);
  setEnv({ KUBERNETES_VERSION: "1.29.4" });
  await expect(findBinaries()).rejects.toThrow("1.29.4 is not installed");
});

test("racing installations leave one complete copy", async () => {
  const file = tempFiles({
    micromamba: '#!/bin/sh\nmkdir -p "$5/bin" && cd "$5/bin" && touch etcd kube-apiserver kubectl',
  });
  setEnv({ KUBEBUILDER_ASSETS: undefined, XDG_CACHE_HOME: file("cache"), PATH: `${file("")}:/usr/bin:/bin` });
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  const found = await Promise.all([1, 2, 3].map(() => findBinaries("1.2.3"))).finally(() => stderr.mockRestore());
  expect(found.every(({ folder }) => existsSync(join(folder, "etcd")))).toBe(true);
  expect(readdirSync(file("cache/gen-applyconfig"))).toEqual(["kubernetes-1.2.3"]);
});

test("a daemon dies with the process that started it, even after SIGKILL", async () => {
  const file = tempFiles({ log: "" });
  const server = 'const s = net.createServer().listen(0, "127.0.0.1", () => console.log(`${s.address().port}`))';
  const source = `import { startDaemon } from "${new URL("daemon.ts", import.meta.url)}";
    startDaemon(process.execPath, ${JSON.stringify(["-e", server])}, ${JSON.stringify(file("log"))});`;
  const parent = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", source]);
  const port = await waitFor("the daemon", () => Number(readFileSync(file("log"), "utf8")));
  const socket = connect(port, "127.0.0.1").on("error", () => {});
  await once(socket.resume(), "connect");
  parent.kill("SIGKILL");
  await expect.poll(() => socket.closed, { timeout: 60_000 }).toBe(true);
});
