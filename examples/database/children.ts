import { createHmac, randomBytes } from "node:crypto";
import { after, type ConfigEntry } from "gen-applyconfig";
import { StatefulSet } from "gen-applyconfig/k8s/apps/v1";
import { Job, type JobBuilder } from "gen-applyconfig/k8s/batch/v1";
import { Container, Secret, Service } from "gen-applyconfig/k8s/core/v1";
import { ServiceMonitor } from "./generated/monitoring.coreos.com/v1/index.js";
import type { Database, PgCluster } from "./generated/pg.example.com/v1/index.js";

const CREATE_DATABASE = "psql -c 'SELECT 1' || createdb";
const UPDATE_EXTENSIONS = `psql -Atc 'SELECT datname FROM pg_database WHERE datallowconn' | while read -r name; do
  echo "SELECT format('ALTER EXTENSION %I UPDATE', extname) FROM pg_extension \\gexec" |
    PGDATABASE="$name" psql -v ON_ERROR_STOP=1
done`;

function passwordRef(pg: PgCluster): { name: string; key: string } {
  return { name: `${pg.metadata.name}-superuser`, key: "password" };
}

/** All that a cluster should have. `env` is the Secret that its spec names. */
export function clusterChildren(pg: PgCluster, env: Secret | undefined): ConfigEntry[] {
  const { name } = pg.metadata;
  const labels = { "pg.example.com/cluster": name };
  const valueFrom = { secretKeyRef: passwordRef(pg) };

  const postgres = Container()
    .withName("postgres")
    .withImage(`postgres:${pg.spec.version}`)
    .withEnv({ name: "POSTGRES_PASSWORD", valueFrom }, { name: "PGDATA", value: "/data/postgres" })
    .withEnvFrom(env && [{ secretRef: { name: env.metadata.name } }])
    .withVolumeMounts({ name: "data", mountPath: "/data" })
    .withReadinessProbe({ exec: { command: ["pg_isready", "--host=localhost"] } });

  const exporter = Container()
    .withName("exporter")
    .withImage("quay.io/prometheuscommunity/postgres-exporter:v0.17.1")
    .withEnv(
      { name: "DATA_SOURCE_URI", value: "localhost:5432/postgres?sslmode=disable" },
      { name: "DATA_SOURCE_USER", value: "postgres" },
      { name: "DATA_SOURCE_PASS", valueFrom },
    );

  // A new digest rolls the pods. Its key is the Secret's uid, or whoever can read a pod could test guesses at the values.
  const digest = createHmac("sha256", env?.metadata.uid ?? "").update(JSON.stringify(env?.data ?? {}));

  const server = StatefulSet(name).withSpec({
    serviceName: name,
    selector: { matchLabels: labels },
    template: {
      metadata: { labels, annotations: { "pg.example.com/env": digest.digest("hex") } },
      spec: { containers: [postgres, exporter] },
    },
    volumeClaimTemplates: [
      {
        metadata: { name: "data" },
        spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: pg.spec.storage } } },
      },
    ],
    // The data is of no use without the password, which goes with the cluster.
    persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" },
  });

  const ports = [
    { name: "postgres", port: 5432 },
    { name: "metrics", port: 9187 },
  ];

  return [
    // It is applied with createOnly, so the first password stays.
    Secret(passwordRef(pg).name).withStringData({ password: randomBytes(24).toString("hex") }),
    Service(name).withLabels(labels).withSpec({ clusterIP: "None", selector: labels, ports }),
    ServiceMonitor(name).withSpec({ selector: { matchLabels: labels }, endpoints: [{ port: "metrics" }] }),
    server,
    after([server], clientJob(`${name}-migrate`, pg, "postgres", UPDATE_EXTENSIONS)),
  ];
}

export function databaseChildren({ metadata: { name } }: Database, pg: PgCluster): ConfigEntry[] {
  return [clientJob(`${name}-create`, pg, name, CREATE_DATABASE)];
}

/** The version is in its name, so it runs once for each version, and the Job of the last one is deleted. */
function clientJob(name: string, pg: PgCluster, database: string, script: string): JobBuilder {
  const client = Container()
    .withName("psql")
    .withImage(`postgres:${pg.spec.version}`)
    .withCommand(["bash", "-eo", "pipefail", "-c", script])
    .withEnv(
      { name: "PGHOST", value: pg.metadata.name },
      { name: "PGDATABASE", value: database },
      { name: "PGUSER", value: "postgres" },
      { name: "PGPASSWORD", valueFrom: { secretKeyRef: passwordRef(pg) } },
    );
  return Job(`${name}-${pg.spec.version.replace(".", "-")}`).withSpec({
    template: { spec: { restartPolicy: "Never", containers: [client] } },
  });
}
