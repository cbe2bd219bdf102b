export { createOperator } from "./controller/create-operator.js";
export { TerminalError } from "./controller/terminal-error.js";
export type {
  ApplyChildrenOptions,
  Controller,
  ControllerOptions,
  EventInput,
  Finalizer,
  LeaderElectionOptions,
  ObjectName,
  Operator,
  OperatorOptions,
  OperatorStats,
  ReconcileContext,
  ReconcileResult,
} from "./controller/types.js";
