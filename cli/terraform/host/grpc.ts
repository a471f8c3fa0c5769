import type { ClientHttp2Session, IncomingHttpHeaders, ServerHttp2Stream } from "node:http2";

// As much of gRPC as it takes to pass on calls that have one message each way.

export interface Reply {
  /** The message, after its five bytes of framing. */
  readonly body: Buffer;
  readonly status: string;
  readonly message?: string;
}

const CONTENT = { "content-type": "application/grpc" };
export const FRAMING = 5;
export const OK = "0";
export const UNIMPLEMENTED = "12";
export const UNAVAILABLE = "14";

export function framed(message: Buffer): Buffer {
  const header = Buffer.alloc(FRAMING);
  header.writeUInt32BE(message.length, 1);
  return Buffer.concat([header, message]);
}

export const EMPTY = framed(Buffer.alloc(0));

export function call(session: ClientHttp2Session, path: string, body: Buffer): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    const headers: IncomingHttpHeaders = {};
    session
      .request({ ":method": "POST", ":path": path, te: "trailers", ...CONTENT })
      .on("response", (more) => Object.assign(headers, more))
      .on("trailers", (more) => Object.assign(headers, more))
      .on("data", (chunk: Buffer) => chunks.push(chunk))
      .on("error", reject)
      .on("close", () => {
        const { "grpc-status": status, "grpc-message": message } = headers as Record<string, string | undefined>;
        if (status === undefined) reject(new Error("it gave no answer"));
        else resolve({ body: Buffer.concat(chunks), status, message });
      })
      .end(body);
  });
}

/** `stream/consumers` goes through a Blob, which costs more than the rest of a call. */
export function requestOf(stream: ServerHttp2Stream): Promise<Buffer> {
  const chunks: Buffer[] = [];
  return new Promise((resolve) =>
    stream.on("data", (chunk: Buffer) => chunks.push(chunk)).on("end", () => resolve(Buffer.concat(chunks))),
  );
}

export function answer(stream: ServerHttp2Stream, { body, status, message = "" }: Reply): void {
  if (stream.destroyed || stream.closed) return;
  stream.respond({ ":status": 200, ...CONTENT }, { waitForTrailers: true });
  stream.once("wantTrailers", () => stream.sendTrailers({ "grpc-status": status, "grpc-message": message })).end(body);
}
