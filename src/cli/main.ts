#!/usr/bin/env node
import { CommanderError } from "commander";
import { createProgram } from "./program.js";
import { EXIT, showProblems } from "./terminal.js";

// A reader such as `head` may leave before the output ends.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await createProgram().parseAsync();
} catch (error) {
  // Commander has already written its message.
  if (!(error instanceof CommanderError)) showProblems(error);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.done : EXIT.badInput;
}
