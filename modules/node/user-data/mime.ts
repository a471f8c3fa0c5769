import { digest } from "../../shared/names";

export interface Part {
  readonly type: string;
  readonly body: string;
}

const BOUNDARY = "ekstack-part";

/** Whether text survives in a MIME part as it is. cloud-init garbles what is not ASCII, unless it is in base64. */
export function isPlain(text: string): boolean {
  return /^[\t\n -~]*$/.test(text);
}

export function multipart(parts: readonly Part[]): string {
  let boundary = BOUNDARY;
  while (parts.some(({ body }) => body.includes(boundary))) boundary = `${BOUNDARY}-${digest(boundary)}`;
  return [
    "MIME-Version: 1.0",
    `Content-Type: multipart/mixed; boundary="${boundary}"`,
    "",
    ...parts.flatMap((part) => [`--${boundary}`, ...linesOf(part)]),
    `--${boundary}--`,
    "",
  ].join("\n");
}

function linesOf({ type, body }: Part): string[] {
  const headers = [`Content-Type: ${type}`];
  // Without this, a later cloud-config's lists, such as write_files, replace an earlier one's.
  if (type === "text/cloud-config") headers.push("Merge-Type: list(append)+dict(recurse_array)+str()");
  if (isPlain(body)) return [...headers, "", body];
  const encoded = Buffer.from(body).toString("base64");
  return [...headers, "Content-Transfer-Encoding: base64", "", ...(encoded.match(/.{1,76}/g) ?? [])];
}
