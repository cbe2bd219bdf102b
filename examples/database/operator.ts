import { readiness } from "gen-applyconfig";
import { createOperator, TerminalError, type Operator, type OperatorOptions } from "gen-applyconfig/controller";
import { StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { Job } from "gen-applyconfig/k8s/batch/v1";
import { Secret, Service } from "gen-applyconfig/k8s/core/v1";
import { clusterChildren, databaseChildren } from "./children.js";
import { ServiceMonitor } from "./generated/monitoring.coreos.com/v1/index.js";
import { Database, PgCluster } from "./generated/pg.example.com/v1/index.js";

/** The databases that a service outside the cluster backs up. Both calls must be safe to repeat. */
export interface Backups {
  add(url: string): unknown;
  delete(url: string): unknown;
}

function urlOf({ metadata: { name, namespace }, spec }: Database): string {
  return `postgres://${spec.cluster}.${namespace}.svc/${name}`;
}

export function databaseOperator(backups: Backups, options: Partial<OperatorOptions> = {}): Operator {
  const operator = createOperator({ fieldManager: "pg-operator", optional: [ServiceMonitor], ...options });

  operator.control(PgCluster, {
    owns: [Secret, Service, ServiceMonitor, StatefulSet, Job],
    reads: [Secret, Database],
    conditions: true,

    async reconcile(pg, context) {
      const { name, namespace } = pg.metadata;
      const databases = (await context.list(Database, namespace)).filter(({ spec }) => spec.cluster === name);
      await context.applyStatus(
        PgCluster.status(name, namespace).withStatus({ databases: databases.map(({ metadata }) => metadata.name) }),
      );

      const { envSecret } = pg.spec;
      const env = envSecret ? await context.get(Secret, envSecret) : undefined;
      if (envSecret && !env) throw new TerminalError(`The Secret ${envSecret} does not exist.`);

      await context.applyChildren(clusterChildren(pg, env), { createOnly: ({ kind }) => kind === "Secret" });
    },

    finalizer: {
      name: "pg.example.com/databases",
      async cleanUp({ metadata: { name, namespace } }, context) {
        const databases = await context.list(Database, namespace);
        return databases.some(({ spec }) => spec.cluster === name) ? { requeueAfter: 5000 } : undefined;
      },
    },
  });

  operator.control(Database, {
    owns: [Job],
    reads: [PgCluster],
    conditions: true,

    async reconcile(database, context) {
      const pg = await context.get(PgCluster, database.spec.cluster);
      if (!pg) throw new TerminalError(`The PgCluster ${database.spec.cluster} does not exist.`);
      if (readiness(pg).status !== "ready") return;

      await context.applyChildren(databaseChildren(database, pg));
      await backups.add(urlOf(database));
    },

    finalizer: { name: "pg.example.com/backups", cleanUp: (database) => backups.delete(urlOf(database)) },
  });

  return operator;
}
