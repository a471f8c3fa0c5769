import { FREE_FORM_KEYS, withoutFreeForm } from "../../stacks/stored-format";
import { type Difference, differences, hideText } from "./difference";

/** Where the file has left the stored config. The file is what is expected. */
export function configDifferences(file: object, stored: object): Difference[] {
  const shown = (value: unknown): unknown =>
    typeof value === "object" && value ? JSON.parse(withoutFreeForm(value)) : value;
  return differences(JSON.parse(JSON.stringify(file)), stored).map((difference) =>
    difference.field.split(/[.[]/).some((key) => FREE_FORM_KEYS.has(key))
      ? hideText(difference)
      : { ...difference, expected: shown(difference.expected), actual: shown(difference.actual) },
  );
}
