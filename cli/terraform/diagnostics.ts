import { stripVTControlCharacters } from "node:util";
import { UserError } from "../errors";

export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly summary: string;
  readonly detail?: string;
  readonly address?: string;
  readonly range?: { readonly filename: string };
}

/** A line of Terraform's machine-readable output. */
export interface Message {
  readonly type: string;
  readonly diagnostic?: Diagnostic;
  readonly hook?: {
    readonly resource: { readonly addr: string };
    readonly action: string;
    readonly elapsed_seconds?: number;
  };
}

/** A run of Terraform failed. The message is its own errors, each under the name of its stack. */
export class TerraformError extends UserError {
  constructor(
    /** The stack, or what else was being run. */
    readonly where: string,
    readonly diagnostics: readonly Diagnostic[],
  ) {
    super([...new Set(diagnostics.map((diagnostic) => format(where, diagnostic)))].join("\n\n"));
  }
}

export function messagesOf(output: string): Message[] {
  return output.split("\n").flatMap((line) => (/^\{"@level".*\}\r?$/.test(line) ? [JSON.parse(line)] : []));
}

/** The errors of a failed run, from its machine-readable output if it has any, else from its text. */
export function errorsOf(output: string): Diagnostic[] {
  const errors = messagesOf(output).flatMap(({ diagnostic }) => (diagnostic?.severity === "error" ? [diagnostic] : []));
  if (errors.length > 0) return errors;

  const text = stripVTControlCharacters(output).replace(/^(\{"@level".*|[╷╵]|│ ?)/gm, "");
  const blocks = text.split(/^(?=Error: |Warning: )/m).filter((block) => block.startsWith("Error: "));
  if (blocks.length === 0) {
    const detail = text.trim().split("\n").slice(-10).join("\n");
    return [{ severity: "error", summary: "Terraform ended without an error message", detail }];
  }
  return blocks.map((block) => {
    const [summary = "", ...rest] = block.slice("Error: ".length).split("\n");
    return { severity: "error", summary, detail: rest.join("\n").trim() };
  });
}

function format(where: string, { summary, detail, address, range }: Diagnostic): string {
  // The stacks' own conditions are written for the user, and several stacks may hold the same one.
  if (/^Resource (pre|post)condition failed$/.test(summary) && detail) return detail.trim();
  // In the merged plan each stack is a module, in a folder of its name.
  const [, module, resource = address] = /^module\.([\w-]+)\.(.*)/.exec(address ?? "") ?? [];
  const stack = module ?? /^([\w-]+)[/\\]cdk\.tf\.json$/.exec(range?.filename ?? "")?.[1] ?? where;
  const body = [resource && `at ${resource}`, detail?.trim()].filter(Boolean).join("\n");
  return `${stack}: ${summary}${body && `\n${body.replace(/^(?=.)/gm, "  ")}`}`;
}
