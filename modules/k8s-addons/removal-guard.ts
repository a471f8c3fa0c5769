import { DataAwsInstances } from "@cdktf/provider-aws/lib/data-aws-instances";
import { DataAwsLbs } from "@cdktf/provider-aws/lib/data-aws-lbs";
import { DataAwsSsmParametersByPath } from "@cdktf/provider-aws/lib/data-aws-ssm-parameters-by-path";
import { SsmParameter } from "@cdktf/provider-aws/lib/ssm-parameter";
import { Fn, type ITerraformDependable, type TerraformDataSource } from "cdktf";
import { Construct } from "constructs";
import { tagsOf } from "../shared/tags";
import { isOn } from "./catalog";
import { karpenterInstanceFilters, LOAD_BALANCER_TAG } from "./controllers";
import type { Site } from "./installer";

interface Controller {
  find(scope: Construct, id: string, cluster: Site["cluster"]): TerraformDataSource;
  /** The attribute that lists what was found. */
  readonly list: string;
  readonly owns: string;
  readonly fix: string;
}

const CONTROLLERS: Readonly<Record<"aws-load-balancer-controller" | "karpenter", Controller>> = {
  "aws-load-balancer-controller": {
    find: (scope, id, { name }) => new DataAwsLbs(scope, id, { tags: { [LOAD_BALANCER_TAG]: name } }),
    list: "arns",
    owns: "load balancers",
    fix: "Delete their Services and Ingresses first, nginx-ingress included",
  },
  karpenter: {
    find: (scope, id, cluster) =>
      new DataAwsInstances(scope, id, {
        filter: karpenterInstanceFilters(cluster),
        instanceStateNames: ["pending", "running", "stopping", "stopped"],
      }),
    list: "ids",
    owns: "nodes",
    fix: "Remove its node pools first",
  },
};

/**
 * Refuses a plan that turns a controller off while it owns things that only it can delete. A plan cannot see what
 * the state holds, so a parameter says that ekstack installed the controller: one of the user's own is left alone.
 */
export class RemovalGuard extends Construct {
  /** By add-on. It waits for its mark, so that the mark outlives it. */
  readonly marks = new Map<string, ITerraformDependable>();

  constructor(scope: Construct, id: string, site: Site) {
    super(scope, id);
    const { cluster } = site;
    const path = `/ekstack/${cluster.name}/controllers`;
    let installed: DataAwsSsmParametersByPath | undefined;

    for (const name of Object.keys(CONTROLLERS) as (keyof typeof CONTROLLERS)[]) {
      const mark = `${path}/${name}`;
      if (isOn(site, name)) {
        const config = { name: mark, type: "String", insecureValue: "installed", tags: tagsOf(cluster) };
        this.marks.set(name, new SsmParameter(this, name, config));
        continue;
      }
      installed ??= new DataAwsSsmParametersByPath(this, "installed", { path, withDecryption: false });
      const { find, list, owns, fix } = CONTROLLERS[name];
      const owned = find(this, name, cluster);
      owned.addOverride("count", Fn.conditional(Fn.contains(installed.names, mark), 1, 0));
      owned.addOverride("lifecycle.postcondition", [
        {
          condition: `\${try(length(self.${list}), 0) == 0}`,
          error_message: `addons.${name} cannot be turned off while it owns ${owns}: \${try(join(", ", self.${list}), "")}. ${fix}, in an apply of its own.`,
        },
      ]);
    }
  }
}
