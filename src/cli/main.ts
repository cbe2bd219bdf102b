#!/usr/bin/env node
import { CommanderError } from "commander";
import { InputError } from "../reader/input-error.js";
import { createProgram } from "./program.js";
import { EXIT, failOnLostOutput, showProblems } from "./terminal.js";

failOnLostOutput();

try {
  await createProgram().parseAsync();
} catch (error) {
  // Commander has already written its message. A fault of ours keeps its stack, but must not pass for a finding.
  if (error instanceof InputError) showProblems(error);
  else if (!(error instanceof CommanderError)) console.error("This is a bug in gen-applyconfig:", error);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.done : EXIT.badInput;
}
