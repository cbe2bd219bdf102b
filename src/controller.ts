export { createOperator } from "./controller/create-operator.js";
export { TerminalError } from "./controller/loop/terminal-error.js";
export type * from "./controller/types.js";
