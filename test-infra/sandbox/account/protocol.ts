/** AWS's wire formats, as far as the gateway speaks them itself. */
import { randomUUID } from "node:crypto";
import { XMLBuilder } from "fast-xml-parser";
import type { AwsResponse } from "../world";

export type Protocol = "ec2" | "query" | "json" | "s3";

export class AwsError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly status: number = 400,
  ) {
    super(message);
  }
}

export function jsonResponse(value: unknown, status = 200): AwsResponse {
  return { status, headers: { "content-type": "application/json" }, body: JSON.stringify(value ?? null) };
}

function xmlResponse(document: object, status = 200): AwsResponse {
  return { status, headers: { "content-type": "text/xml" }, body: new XMLBuilder().build(document) };
}

export function errorResponse(protocol: Protocol, { code, message, status }: AwsError): AwsResponse {
  const error = { Code: code, Message: message };
  switch (protocol) {
    case "ec2":
      return xmlResponse({ Response: { Errors: { Error: error }, RequestID: randomUUID() } }, status);
    case "query":
      return xmlResponse({ ErrorResponse: { Error: { Type: "Sender", ...error }, RequestId: randomUUID() } }, status);
    case "s3":
      return xmlResponse({ Error: error }, status);
    case "json": {
      const response = jsonResponse({ __type: code, message }, status);
      return { ...response, headers: { ...response.headers, "x-amzn-errortype": code } };
    }
  }
}

function withMembers(value: unknown): unknown {
  if (Array.isArray(value)) return { member: value.map(withMembers) };
  if (value instanceof Date) return value.toISOString();
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withMembers(item)]));
}

export function queryResponse(action: string, result: object = {}): AwsResponse {
  const metadata = { RequestId: randomUUID() };
  return xmlResponse({
    [`${action}Response`]: { [`${action}Result`]: withMembers(result), ResponseMetadata: metadata },
  });
}

/** The query protocol sends only strings, so the caller names the fields that are something else. */
export interface FieldTypes {
  readonly numbers: RegExp;
  readonly booleans: RegExp;
  readonly lists: RegExp;
}

/** `Tags.member.1.Key=a` as `{ Tags: [{ Key: "a" }] }`. */
export function parseQuery(parameters: URLSearchParams, types: FieldTypes): object {
  const input = {};
  for (const [name, text] of parameters) {
    if (name === "Action" || name === "Version") continue;
    const steps = name.replaceAll(".member.", ".").split(".");
    let parent: Record<string, unknown> = input;
    steps.forEach((step, index) => {
      if (!/^[A-Z0-9]/.test(step)) throw new AwsError("ValidationError", `Unknown parameter ${name}`);
      const key = /^\d+$/.test(step) ? Number(step) - 1 : step;
      const next = steps[index + 1];
      if (next === undefined) parent[key] = typed(step, text, types);
      else {
        parent[key] ??= /^\d+$/.test(next) ? [] : {};
        parent = parent[key] as Record<string, unknown>;
      }
    });
  }
  return input;
}

function typed(field: string, text: string, types: FieldTypes): unknown {
  if (types.numbers.test(field)) return Number(text);
  if (types.booleans.test(field)) return text === "true";
  return types.lists.test(field) ? [] : text;
}
