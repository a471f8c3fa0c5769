import { UserError } from "../errors";

/** The body of the API server's refusals. */
export interface Status {
  readonly message?: string;
  readonly reason?: string;
  readonly details?: { readonly causes?: readonly { readonly reason?: string; readonly message?: string }[] };
}

/** The API server answered, and said no. */
export class KubernetesError extends UserError {
  constructor(
    /** The HTTP status. */
    readonly code: number,
    readonly status: Status,
    message: string,
  ) {
    super(message);
  }
}

/** The API server did not answer, or does not know the caller: nothing can be learnt from it. */
export class KubernetesUnreachable extends UserError {}

export function isKubernetesError(error: unknown, ...codes: number[]): error is KubernetesError {
  return error instanceof KubernetesError && codes.includes(error.code);
}

/** The call's result, or undefined when its object does not exist. */
export async function ifExists<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isKubernetesError(error, 404)) return undefined;
    throw error;
  }
}
