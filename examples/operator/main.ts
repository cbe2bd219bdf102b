import { toYaml } from "gen-applyconfig";
import { websiteOperator } from "./operator.js";

// A real operator would call its DNS provider here.
const hosts = new Set<string>();

const operator = websiteOperator(hosts, { namespaces: process.env.WATCH_NAMESPACES?.split(",") });
if (process.argv[2] === "rbac") console.log(toYaml(...operator.rbac({ name: "website-operator", namespace: "ops" })));
else await operator.run();
