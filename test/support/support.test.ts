import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { setEnv, tempFiles } from "./for-one-test.js";
import { findBinaries, missingBinaries } from "./binaries.js";

const assets = {
  "kube-apiserver": "#!/bin/sh\necho Kubernetes v1.30.1",
  etcd: "",
  "kube-controller-manager": "",
  kubectl: "",
};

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
    micromamba:
      '#!/bin/sh\nmkdir -p "$5/bin" && cd "$5/bin" && touch etcd kube-controller-manager kube-apiserver kubectl',
  });
  setEnv({ KUBEBUILDER_ASSETS: undefined, XDG_CACHE_HOME: file("cache"), PATH: `${file("")}:/usr/bin:/bin` });
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  const found = await Promise.all([1, 2, 3].map(() => findBinaries("1.2.3"))).finally(() => stderr.mockRestore());
  expect(found.every(({ folder }) => existsSync(join(folder, "etcd")))).toBe(true);
  expect(readdirSync(file("cache/gen-applyconfig"))).toEqual(["kubernetes-1.2.3"]);
});
