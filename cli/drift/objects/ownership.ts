/** An entry of `metadata.managedFields`. */
export interface ManagedFields {
  readonly manager?: string;
  readonly fieldsV1?: FieldTree;
}

interface FieldTree {
  readonly [step: string]: FieldTree;
}

interface Claim {
  readonly manager: string;
  readonly tree: FieldTree;
}

const CONTROLLER = /controller|operator|injector|certgen|nanny|autoscaler|keda|karpenter|^eks|^manager$/i;
const HAND_TOOL = /^(kubectl(?!-rollout)|k9s|Mozilla|dashboard|headlamp|lens|node-fetch|curl)/i;

const isLeaf = (tree: FieldTree): boolean => Object.keys(tree).length === 0;

/** Who last wrote one place in a live object, by the API server's own record. */
export class Ownership {
  private constructor(private readonly claims: readonly Claim[]) {}

  static of(entries: readonly ManagedFields[] = []): Ownership {
    return new Ownership(entries.map(({ manager = "", fieldsV1 = {} }) => ({ manager, tree: fieldsV1 })));
  }

  field(name: string): Ownership {
    return this.step((step) => step === `f:${name}`);
  }

  /** An item of a list whose items have keys. */
  item(key: Record<string, unknown>): Ownership {
    const matches = (parsed: object): boolean => Object.entries(parsed).every(([name, value]) => key[name] === value);
    return this.step((step) => step.startsWith("k:") && matches(JSON.parse(step.slice(2))));
  }

  /** The fields that identify this list's items, or none if the list is only ever written whole. */
  get itemKeys(): string[] {
    const step = this.claims.flatMap(({ tree }) => Object.keys(tree)).find((name) => name.startsWith("k:"));
    return step ? Object.keys(JSON.parse(step.slice(2))) : [];
  }

  /** Whether a controller has taken this over, as an HPA does a Deployment's replicas. */
  get byController(): boolean {
    return this.claims.some(({ manager, tree }) => isLeaf(tree) && CONTROLLER.test(manager));
  }

  /** Whether a person's tool wrote this, or anything in it. */
  get byHand(): boolean {
    return this.claims.some(({ manager }) => HAND_TOOL.test(manager));
  }

  private step(matches: (step: string) => boolean): Ownership {
    return new Ownership(
      this.claims.flatMap(({ manager, tree }) => {
        // A value that is written whole has no entries below it: its owner owns all of it.
        if (isLeaf(tree)) return [{ manager, tree }];
        const next = Object.entries(tree).find(([step]) => matches(step));
        return next ? [{ manager, tree: next[1] }] : [];
      }),
    );
  }
}
