import { websiteOperator } from "./operator.js";

// A real operator would call its DNS provider here.
const hosts = new Set<string>();

const operator = websiteOperator(hosts, {
  namespaces: process.env.WATCH_NAMESPACES?.split(","),
  leaderElection: { name: "website-operator" },
});
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void operator.stop());
await operator.start();
console.log("Watching Websites.");
