import { TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { digest } from "../shared/names";

/** One construct for all the groups of a stack that ask with the same `kind` and `key`, so that they share it. */
export function onePerStack<T extends Construct>(
  scope: Construct,
  [kind, ...key]: readonly [string, ...string[]],
  make: (stack: TerraformStack, id: string) => T,
): T {
  const stack = TerraformStack.of(scope);
  const id = `${kind}-${digest(key)}`;
  return (stack.node.tryFindChild(id) as T | undefined) ?? make(stack, id);
}
