import { toYaml } from "gen-applyconfig";
import { databaseOperator } from "./operator.js";

// A real operator would call its backup service here.
const backups = new Set<string>();

const namespaces = process.env.WATCH_NAMESPACES?.split(",");
const operator = databaseOperator(backups, { namespaces, server: { port: 8080 } });
if (process.argv[2] === "rbac") console.log(toYaml(...operator.rbac({ name: "pg-operator", namespace: "ops" })));
else await operator.run();
