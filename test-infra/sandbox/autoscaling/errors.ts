import { AwsError } from "../account/protocol";

export function invalid(message: string): AwsError {
  return new AwsError("ValidationError", message);
}
