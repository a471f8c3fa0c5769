/** Reads from an HTTP request who calls which action of which service. */
import type { IncomingHttpHeaders } from "node:http";
import type { AwsRequest } from "../world";
import type { Identity } from "./identities";
import type { Protocol } from "./protocol";

export interface HttpRequest {
  readonly method: string;
  /** The path and query as they were sent. `url` normalizes them, which would change an S3 key. */
  readonly target: string;
  readonly url: URL;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

export interface Call extends HttpRequest, AwsRequest {
  readonly caller: Identity;
  readonly service: string;
  readonly action: string;
  /** Of the query string, or of a form. */
  readonly parameters: URLSearchParams;
}

export interface SigningScope {
  readonly accessKeyId: string;
  readonly region: string;
  readonly service: string;
}

export function signingScope({ headers, url }: HttpRequest): SigningScope | undefined {
  const credential = /Credential=([^,\s]+)/.exec(headers.authorization ?? "")?.[1];
  const [accessKeyId, , region, service] = (credential ?? url.searchParams.get("X-Amz-Credential") ?? "").split("/");
  return accessKeyId && region && service ? { accessKeyId, region, service } : undefined;
}

function isForm({ headers }: HttpRequest): boolean {
  return headers["content-type"]?.startsWith("application/x-www-form-urlencoded") ?? false;
}

export function parametersOf(request: HttpRequest): URLSearchParams {
  return isForm(request) ? new URLSearchParams(request.body.toString()) : request.url.searchParams;
}

export function protocolOf(request: HttpRequest, service: string | undefined): Protocol {
  if (service === "ec2" || service === "s3") return service;
  return isForm(request) || request.url.searchParams.has("Action") ? "query" : "json";
}

/** For every service but EKS, which knows its own routes. S3's calls go by the permission that they need. */
export function actionOf(request: HttpRequest, service: string, parameters: URLSearchParams): string {
  if (service === "s3") return s3Action(request);
  const target = request.headers["x-amz-target"]?.toString().split(".").at(-1);
  return target ?? parameters.get("Action") ?? `${request.method} ${request.url.pathname}`;
}

function s3Action({ method, url }: HttpRequest): string {
  const verb = { GET: "Get", HEAD: "Get", DELETE: "Delete" }[method] ?? "Put";
  if (/^\/[^/]+\/./.test(url.pathname)) return `${verb}Object`;
  if (url.pathname === "/") return "ListAllMyBuckets";
  const [setting] = [...url.searchParams].find(([key, value]) => value === "" && key !== "prefix") ?? [];
  if (setting === "delete") return "DeleteObject";
  if (setting) return `${verb}Bucket${setting.charAt(0).toUpperCase()}${setting.slice(1)}`;
  return { Get: "ListBucket", Put: "CreateBucket" }[verb] ?? "DeleteBucket";
}
