import type { EksAddonSettings } from "../../modules/k8s-addons/schema";
import type { PodRoleSettings } from "../../modules/pod_role/schema";
import { awsPolicyArn } from "../../modules/shared/partition";
import { type Draft, type Marked, noted, type Parts, some } from "../draft";
import { ConfigError } from "../errors";
import type { Config } from "../spec";
import { parseYaml } from "../yaml-file";
import { YamlValues } from "../yaml-values";
import type { Context } from "./context";
import type { Field } from "./field";
import {
  addPermissions,
  irsaFields,
  type Permissions,
  permissionsOf,
  podIdentityFields,
  TRUST_NOTE,
} from "./permissions";
import { OTHER_VERSION } from "./reasons";

/** Those of ours that are EKS add-ons, and so take eksctl's versions and configuration. */
const OUR_EKS_ADDONS = ["vpc-cni", "kube-proxy", "coredns", "eks-pod-identity-agent", "aws-ebs-csi-driver"];
/** Those of ours that an eksctl file gives only a role, leaving the chart to its user. */
const OUR_CHARTS = ["cluster-autoscaler", "aws-load-balancer-controller"];

/** The service account of each add-on that needs a role and, where ekstack has none of its own, AWS's policy for it. */
const ACCOUNTS = new Map<string, { readonly account: string; readonly policy?: string }>(
  Object.entries({
    "vpc-cni": { account: "kube-system/aws-node" },
    "aws-ebs-csi-driver": { account: "kube-system/ebs-csi-controller-sa" },
    "cluster-autoscaler": { account: "kube-system/cluster-autoscaler" },
    "aws-load-balancer-controller": { account: "kube-system/aws-load-balancer-controller" },
    "aws-efs-csi-driver": {
      account: "kube-system/efs-csi-controller-sa",
      policy: "service-role/AmazonEFSCSIDriverPolicy",
    },
    "aws-fsx-csi-driver": { account: "kube-system/fsx-csi-controller-sa", policy: "AmazonFSxFullAccess" },
    "aws-mountpoint-s3-csi-driver": { account: "kube-system/s3-csi-driver-sa" },
    "amazon-cloudwatch-observability": {
      account: "amazon-cloudwatch/cloudwatch-agent",
      policy: "CloudWatchAgentServerPolicy",
    },
    "external-dns": { account: "external-dns/external-dns" },
    "cert-manager": { account: "cert-manager/cert-manager" },
  }),
);

/** One add-on, as the whole file asks for it. */
export interface Wish extends Permissions {
  readonly from: Field;
  /** Its item under `addons`, if it has one. */
  readonly item?: Field;
  roleArn?: Marked<string>;
  irsa?: boolean;
}

/** Gathers the add-ons that a file asks for: by name, by a policy switch, or by giving their service account a role. */
export class Addons {
  private readonly wishes = new Map<string, Wish>();

  constructor(
    private readonly root: Field,
    private readonly cluster: { readonly region: string; readonly offline: boolean; readonly sameVersion: boolean },
  ) {
    for (const item of root.at("addons").items()) {
      const name = item.at("name").text()?.toLowerCase();
      if (!name || this.wishes.has(name)) item.discard("an add-on needs a name of its own.");
      else this.wishes.set(name, { from: item, item, policyArns: [], statements: [] });
    }
  }

  get usesIrsa(): boolean {
    return [...this.wishes.values()].some(({ irsa }) => irsa);
  }

  want(name: string, from: Field): Wish {
    const wish = this.wishes.get(name) ?? { from, policyArns: [], statements: [] };
    this.wishes.set(name, wish);
    return wish;
  }

  /** The add-on that makes this service account itself, and so must be the one to give it its role. */
  ownerOf(account: string): string | undefined {
    const [name] = [...ACCOUNTS].find(([, each]) => each.account === account) ?? [];
    return name && (isOurs(name) || this.wishes.has(name)) ? name : undefined;
  }

  settings(context: Context): Pick<Parts<Config>, "addons" | "eksAddons"> {
    const ours: Record<string, Draft<boolean | object>> = this.defaults();
    const theirs = new Map<string, Draft<boolean | EksAddonSettings>>();
    if (this.cluster.offline && ours["metrics-server"] === undefined) {
      theirs.set("metrics-server", noted(true, "As an EKS add-on, whose image needs no internet."));
    }
    for (const [name, wish] of this.wishes) {
      if (wish.item) this.readRole(name, wish, wish.item, context);
      if (isOurs(name)) {
        const note = wish.item ? undefined : `For ${wish.from}: ekstack installs it, with a role of its own.`;
        ours[name] = wish.from.gives(some(this.ourSettings(name, wish)) ?? true, note);
      } else {
        delete ours[name];
        theirs.set(name, wish.from.gives(some(this.eksSettings(name, wish)) ?? true));
      }
    }
    ours.karpenter = karpenterOf(this.root.at("karpenter"));
    for (const [name, why] of context.remedies.off) {
      const from = name === "karpenter" ? this.root.at(name) : this.wishes.get(name)?.from;
      // With no field of its own, it is one that eksctl installs unasked.
      (from ?? this.root.at("addons").absent(name)).report(`${name} is off: ${why}`);
      ours[name] = noted(false, "It could never start: see the top of this file.");
    }
    return { addons: some(ours), eksAddons: some(Object.fromEntries(theirs)) };
  }

  /** Where ekstack's defaults install more than eksctl's. */
  private defaults(): Record<string, Draft<boolean>> {
    const config = this.root.at("addonsConfig");
    // Every add-on whose policy is known gets its role.
    config.at("autoApplyPodIdentityAssociations").needless();
    const bare = config.at("disableDefaultAddons");
    const core = bare.flag() ? ["vpc-cni", "kube-proxy", "coredns", "metrics-server"] : [];
    const off = (note: string): Draft<boolean> => noted(false, `eksctl does not install this. ${note}`);
    const hasNodes = ["nodeGroups", "managedNodeGroups"].some((kind) => this.root.at(kind).isSet);
    return {
      ...Object.fromEntries(core.map((name) => [name, bare.gives(false)])),
      "aws-ebs-csi-driver": hasNodes ? off("Without it, no claim gets an EBS volume.") : undefined,
      "cluster-autoscaler": this.root.at("managedNodeGroups").isSet
        ? off("Without it, groups stay at min.")
        : undefined,
      "aws-node-termination-handler": this.root.at("nodeGroups").isSet
        ? off("Without it, a self-managed node ends undrained.")
        : undefined,
    };
  }

  private readRole(name: string, wish: Wish, item: Field, { region, boundaries }: Context): void {
    boundaries.push(item.at("permissionsBoundary"));
    const known = ACCOUNTS.get(name);
    const existing = item.at("serviceAccountRoleARN");
    if (existing.isSet) Object.assign(wish, { irsa: true, roleArn: existing.gives(existing.text(), TRUST_NOTE) });
    if (known?.policy || isOurs(name)) item.at("useDefaultPodIdentityAssociations").needless();
    if (!known) {
      const reason = "ekstack does not know this add-on's service account. Name it under eksAddons, with the policies.";
      for (const field of [...Object.values(irsaFields(item)), item.at("podIdentityAssociations")]) {
        for (const unread of [...field.unread()]) unread.leave(reason);
      }
      return;
    }
    addPermissions(wish, permissionsOf(region, irsaFields(item)));
    for (const association of item.at("podIdentityAssociations").items()) {
      const account = association.at("serviceAccountName").text();
      const namespace = association.at("namespace").text();
      if (!known.account.endsWith(`${namespace ?? ""}/${account}`)) {
        association.leave(`ekstack gives this add-on one role, for ${known.account}.`);
        continue;
      }
      boundaries.push(association.at("permissionsBoundaryARN"));
      wish.roleArn ??= association.at("roleARN").asText();
      addPermissions(wish, permissionsOf(region, podIdentityFields(association)));
    }
  }

  private ourSettings(
    name: string,
    { item, roleArn, irsa, policyArns, statements }: Wish,
  ): Parts<PodRoleSettings> & object {
    const own = /\/(AmazonEKS_CNI_Policy|AmazonEBSCSIDriverPolicy)$/;
    const more = policyArns.filter((arn) => !own.test(arn?.value ?? ""));
    const configuration = item?.at("configurationValues");
    return {
      ...(item && OUR_EKS_ADDONS.includes(name) && { version: this.versionOf(item), values: valuesOf(configuration) }),
      roleArn,
      irsa: roleArn && irsa,
      policyArns: some(more),
      statements: some(statements),
    };
  }

  private eksSettings(name: string, wish: Wish): Parts<EksAddonSettings> {
    const { item, roleArn, irsa, statements } = wish;
    const { account = "", policy } = ACCOUNTS.get(name) ?? {};
    const asked = wish.policyArns.length + statements.length > 0;
    const policyArns = asked || roleArn || !policy ? wish.policyArns : [awsPolicyArn(this.cluster.region, policy)];
    return {
      version: item && this.versionOf(item),
      configuration: item?.at("configurationValues").asText(),
      serviceAccount: some([...policyArns, ...statements]) && account,
      policyArns: some(policyArns),
      statements: some(statements),
      serviceAccountRoleArn: irsa ? roleArn : undefined,
      podIdentity: roleArn && !irsa ? { [account.replace(/.*\//, "")]: roleArn } : undefined,
      tags: item && some(item.at("tags").asTextMap()),
    };
  }

  private versionOf(item: Field): Draft<string> {
    item.at("resolveConflicts").oneOf({ overwrite: true });
    const field = item.at("version");
    const version = field.text();
    // ekstack pins a current version where it has one, and a plan never follows "latest".
    if (version === undefined || version === "latest") return undefined;
    if (!/^v?\d+\.\d+\.\d+-eksbuild\.\d+$/.test(version)) {
      return field.leave('eksctl looks the rest of this version up in AWS. Give it whole, as in "v1.2.3-eksbuild.1".');
    }
    if (!this.cluster.sameVersion) return field.leave(OTHER_VERSION);
    return field.gives(version.replace(/^v?/, "v"));
  }
}

function isOurs(name: string): boolean {
  return OUR_EKS_ADDONS.includes(name) || OUR_CHARTS.includes(name);
}

/** JSON or YAML text as a map, which is merged over ekstack's values. */
function valuesOf(field: Field | undefined): Draft<object> {
  const text = field?.text();
  if (!field || text === undefined) return undefined;
  try {
    const source = parseYaml(text, String(field));
    const [document] = source.documents;
    return document && field.gives(new YamlValues(source, document).value as object);
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    return field.leave("this is neither JSON nor YAML.");
  }
}

function karpenterOf(karpenter: Field): Draft<boolean | object> {
  if (!karpenter.isSet) return undefined;
  karpenter.at("createServiceAccount").needless();
  karpenter.at("withSpotInterruptionQueue").always(true, "ekstack always gives Karpenter its interruption queue.");
  const field = karpenter.at("version");
  const version = field.text()?.replace(/^v/, "");
  if (version?.startsWith("0.")) field.leave("ekstack's node pools and policies are for Karpenter 1, so it pins that.");
  const pinned = version && !version.startsWith("0.") ? { version: field.gives(version) } : true;
  return karpenter.gives(pinned, "As under eksctl, it launches nothing until it has nodePools.");
}
