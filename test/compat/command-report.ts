import type { Command } from "commander";

/** One line for each thing that a script can rely on: a command, an argument, a flag or one of a flag's values. */
export function reportCommands(command: Command): string[] {
  const facts = command.aliases().map((alias) => `is also called ${alias}`);
  for (const [index, argument] of command.registeredArguments.entries()) {
    facts.push(`takes argument ${index + 1}`);
    if (argument.variadic) facts.push(`repeats argument ${index + 1}`);
    if (argument.required) facts.push(`requires argument ${index + 1}`);
  }
  for (const option of command.options) {
    const value = option.required || option.optional ? " VALUE" : "";
    for (const flag of [option.short, option.long]) if (flag) facts.push(`takes ${flag}${value}`);
    for (const choice of option.argChoices ?? []) facts.push(`takes ${option.long} ${choice}`);
    if (option.mandatory) facts.push(`requires ${option.long}`);
  }
  return [
    ...["exists", ...facts].map((fact) => `${command.name()} ${fact}`),
    ...command.commands.flatMap(reportCommands),
  ];
}

/** What stops a script that was written against `released`: a loss, or a new demand of a released command. */
export function brokenCommands(released: readonly string[], today: readonly string[]): string[] {
  const lost = released.filter((line) => !line.includes(" requires ") && !today.includes(line));
  const demanded = today.filter((line) => {
    const [command, verb] = line.split(" ");
    return verb === "requires" && released.includes(`${command} exists`) && !released.includes(line);
  });
  return [...lost.map((line) => `no longer: ${line}`), ...demanded.map((line) => `now: ${line}`)];
}
