#!/usr/bin/env node
import { ConfigError } from "../config/errors";
import { UserError } from "./errors";
import { program } from "./program";

/** Whether the message says it all: ours, AWS's or the system's. Anything else is a fault of ekstack's. */
function isExpected(error: unknown): error is Error {
  if (error instanceof UserError || error instanceof ConfigError) return true;
  return error instanceof Error && ("$metadata" in error || "syscall" in error);
}

program.parseAsync().catch((error: unknown) => {
  console.error(isExpected(error) ? error.message : error);
  process.exitCode = 1;
  // Calls that the command gave up on must not keep it alive.
  setTimeout(() => process.exit(), 1000).unref();
});
