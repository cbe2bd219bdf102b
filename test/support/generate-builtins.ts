// Writes `generated/` from a real server that has every built-in API turned on. Arguments, such as --check, are passed on.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { startCluster } from "./cluster.js";
import { PROJECT_ROOT } from "./run-program.js";

const cluster = await startCluster({
  version: "1.34.3",
  apiServerArgs: ["--runtime-config=api/all=true", "--feature-gates=AllAlpha=true,AllBeta=true"],
});
try {
  if (!cluster.version.startsWith("1.34.")) throw new Error(`generated/ is made from 1.34, not ${cluster.version}.`);
  const flags = ["--cluster", "--out", "generated", "--no-docs", "--no-format", ...process.argv.slice(2)];
  const env = { ...process.env, KUBECONFIG: cluster.kubeConfigFile };
  const child = spawn(process.execPath, ["--import", "tsx", "src/cli/main.ts", ...flags], {
    cwd: PROJECT_ROOT,
    env,
    stdio: "inherit",
  });
  process.exitCode = (await once(child, "exit"))[0] ?? 2;
} finally {
  await cluster.stop();
}
