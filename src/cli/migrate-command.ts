import { withMigration } from "../tools/migrate.js";
import { MigrateReport, type MigrateFlags } from "./migrate-report.js";
import { EXIT, warn } from "./terminal.js";

/** Resolves with the exit code. */
export function migrateCommand(text: string, flags: MigrateFlags): Promise<number> {
  return withMigration(text, { ...flags, onWarning: warn }, async (migration) => {
    const report = new MigrateReport(migration, flags);
    try {
      for await (const outcome of migration.outcomes) report.add(outcome);
    } catch (error) {
      report.finish({ complete: false });
      throw error;
    }
    report.finish({ complete: true });
    return report.failed ? EXIT.badInput : EXIT.done;
  });
}
