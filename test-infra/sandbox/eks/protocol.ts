/** EKS's REST protocol. Routes, query parameters and required members come from the API model inside the SDK. */
import * as sdk from "@aws-sdk/client-eks";
import type { AwsResponse } from "../world";
import { check, type EksError } from "./errors";

type Member = number | [type: number, traits: { httpQuery?: string }];
type Structure = [kind: 3, namespace: string, name: string, traits: unknown, string[], Member[], required?: number];
type Operation = [kind: 9, namespace: string, name: string, { http: [string, string] }, Structure | (() => Structure)];

const [NUMBER, BOOLEAN, STRINGS, OPERATION] = [1, 2, 64, 9];

export interface Route {
  readonly action: string;
  readonly method: string;
  readonly path: RegExp;
  readonly input: Structure;
}

const ROUTES: readonly Route[] = (Object.values(sdk) as unknown[])
  .filter((value): value is Operation => Array.isArray(value) && value[0] === OPERATION)
  .map(([, , action, { http }, input]) => ({
    action,
    method: http[0],
    path: new RegExp(`^${http[1].replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}/?$`),
    input: typeof input === "function" ? input() : input,
  }));

export const routeOf = (method: string, url: URL): Route | undefined =>
  ROUTES.find((route) => route.method === method && route.path.test(url.pathname));

function fromQuery(type: number, values: string[]): unknown {
  if (type === NUMBER) return Number(values[0]);
  if (type === BOOLEAN) return values[0] === "true";
  return type === STRINGS ? values : values[0];
}

export function inputOf(route: Route, url: URL, body: Buffer): Record<string, unknown> {
  const input = JSON.parse(body.toString() || "{}", (_, value) => value ?? undefined) as Record<string, unknown>;
  for (const [name, value] of Object.entries(route.path.exec(url.pathname)?.groups ?? {})) {
    input[name] = decodeURIComponent(value);
  }
  const [, , , , names, members, required = 0] = route.input;
  names.forEach((name, index) => {
    const member = members[index];
    if (Array.isArray(member)) {
      const values = url.searchParams.getAll(member[1].httpQuery ?? "");
      if (values.length > 0) input[name] = fromQuery(member[0], values);
    }
    check(index >= required || input[name] !== undefined, `${name} is required`);
  });
  return input;
}

function epochSeconds(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  return original instanceof Date ? original.getTime() / 1000 : value;
}

export function answer(output: object = {}): AwsResponse {
  return { status: 200, headers: { "content-type": "application/json" }, body: JSON.stringify(output, epochSeconds) };
}

export function refusal({ code, message, status }: EksError): AwsResponse {
  const response = answer({ message });
  return { ...response, status, headers: { ...response.headers, "x-amzn-errortype": code } };
}
