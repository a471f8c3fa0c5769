import { BlockList, isIPv4, isIPv6 } from "node:net";
import { networkInterfaces } from "node:os";
import { UserError } from "../errors";
import { changesOf, type Plan } from "../plan";
import { warn } from "../ui";

export interface Addresses {
  /** As AWS sees this machine, where that can be known. */
  readonly public?: string;
  readonly local: readonly string[];
}

/** Refuses a new cluster, or a change to its endpoint, that is known to leave the caller no path to the API. */
export async function checkPath(plan: Plan, findAddresses: () => Promise<Addresses> = ownAddresses): Promise<void> {
  const { cluster, vpc } = plan.spec;
  const { publicAccessCidrs: open = [], privateAccessCidrs: inner = [] } = cluster;
  const moves = changesOf(plan, "aws_eks_cluster").some(
    ({ action, fields }) => action === "create" || fields.some(({ path }) => /public_access/.test(path.join())),
  );
  if (!moves) return;

  const own = await findAddresses();
  if (own.public && contains(open, own.public)) return;
  const newVpc = changesOf(plan, "aws_vpc").some(({ action }) => action === "create");
  const insideVpc = !newVpc && !("id" in vpc) && own.local.some((address) => contains([vpc.cidr], address));
  if (open.length === 0 && newVpc) {
    warn(
      "The endpoint is private and its VPC is new, so no network routes to it yet. The apply stops after the control plane if it cannot reach it: connect the VPC, and run it again.",
    );
  } else if (open.length === 0) {
    if (own.local.some((address) => contains(inner, address))) return;
    warn(
      `No address of this machine is in cluster.privateAccessCidrs. It reaches the API only through a gateway that is.`,
    );
  } else if (own.public && inner.length === 0 && !insideVpc) {
    throw new UserError(
      `cluster.publicAccessCidrs: your address is ${own.public}, which is not in ${open.join(", ")}, so you could not reach the cluster. Add ${own.public}/32. If your traffic to EKS leaves by another address, set EKSTACK_PUBLIC_IP to it. Nothing was changed.`,
    );
  } else if (own.public) {
    warn(`Your address, ${own.public}, is not in cluster.publicAccessCidrs. You will need the private endpoint.`);
  }
}

function contains(cidrs: readonly string[], address: string): boolean {
  const familyOf = (text: string): "ipv4" | "ipv6" => (isIPv6(text) ? "ipv6" : "ipv4");
  const list = new BlockList();
  for (const [base = "", bits] of cidrs.map((cidr) => cidr.split("/")))
    list.addSubnet(base, Number(bits), familyOf(base));
  return list.check(address, familyOf(address));
}

export async function ownAddresses(env: NodeJS.ProcessEnv = process.env): Promise<Addresses> {
  const local = Object.values(networkInterfaces()).flatMap((all = []) => all.map(({ address }) => address));
  const given = env.EKSTACK_PUBLIC_IP;
  if (given && !isIPv4(given) && !isIPv6(given)) {
    throw new UserError(`EKSTACK_PUBLIC_IP is "${given}". Give one address, such as 203.0.113.7.`);
  }
  // Through a proxy or an endpoint of the user's own, what AWS's echo service sees says nothing of the path to EKS.
  const indirect = Object.keys(env).some((name) => /^(AWS_ENDPOINT_URL(_EKS)?|https_proxy)$/i.test(name) && env[name]);
  if (given || indirect) return { local, public: given };
  const echoed = await fetch("https://checkip.amazonaws.com", { signal: AbortSignal.timeout(3000) })
    .then(async (response) => (await response.text()).trim())
    .catch(() => "");
  return { local, public: isIPv4(echoed) ? echoed : undefined };
}
