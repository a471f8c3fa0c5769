export class EksError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly status: number = 400,
  ) {
    super(message);
  }
}

export const invalid = (message: string): EksError => new EksError("InvalidParameterException", message);
export const invalidRequest = (message: string): EksError => new EksError("InvalidRequestException", message);
export const overLimit = (message: string): EksError => new EksError("ResourceLimitExceededException", message);
export const inUse = (message: string): EksError => new EksError("ResourceInUseException", message, 409);
export const notFound = (message: string): EksError => new EksError("ResourceNotFoundException", message, 404);

/** Ends work that runs behind the API. The code is that of a health issue, or of an update's error. */
export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly resourceIds: string[] = [],
  ) {
    super(message);
  }
}

export function check(condition: unknown, message: string): asserts condition {
  if (!condition) throw invalid(message);
}

export function checkOneOf(field: string, value: string | undefined, allowed: object): void {
  const values: unknown[] = Object.values(allowed);
  check(value === undefined || values.includes(value), `${field} must be one of [${values.join(", ")}], not ${value}`);
}

export function checkName(field: string, name: string, longest: number): void {
  check(
    /^[0-9A-Za-z][\w-]*$/.test(name) && name.length <= longest,
    `${field} must be 1 to ${longest} letters, digits, hyphens and underscores, and start with a letter or digit`,
  );
}

export function found<T>(value: T | undefined, message: string): T {
  if (value === undefined) throw notFound(message);
  return value;
}
