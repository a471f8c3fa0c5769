import { type Comment, printConfig } from "../../config/print";
import { API_VERSION, type Config } from "../../config/spec";
import { examine } from "../../config/validate";
import { DEFAULT_KUBERNETES_VERSION } from "../../modules/shared/kubernetes-versions";
import { pathText } from "../../modules/shared/problems";
import { defaultZones } from "../../modules/vpc/zones";
import { UserError } from "../errors";
import { type Answers, FLAGS } from "./answers";

const COMMENTS: readonly Comment[] = [
  { path: ["aws", "accountId"], text: "A run with another account's credentials stops." },
  { path: ["vpc", "zones"], text: "The control plane's zones are fixed at creation." },
  { path: ["cluster"], text: "Where the API can be reached from. The deployer must be among these addresses." },
  { path: ["access", "admins"], text: "Whoever deploys must be one of these." },
  { path: ["nodeGroups", "system"], text: "For the add-ons." },
  { path: ["nodeGroups", "workers", "min"], text: "Totals over all zones." },
];

/** A first config, which is valid. */
export function starterConfig(answers: Answers, schemaPath: string): string {
  const { name, region, admin, stateBucket } = answers;
  const config: Config = {
    apiVersion: API_VERSION,
    name,
    region,
    kubernetesVersion: answers.kubernetesVersion ?? DEFAULT_KUBERNETES_VERSION,
    aws: { accountId: answers.accountId ?? /::(\d{12}):/.exec(admin.join())?.[1], profile: answers.profile },
    state: stateBucket ? { bucket: stateBucket } : undefined,
    vpc: { cidr: "10.0.0.0/16", zones: answers.zones ?? defaultZones(region) },
    cluster: { publicAccessCidrs: answers.publicAccessCidr, privateAccessCidrs: answers.privateAccessCidr },
    access: { admins: admin },
    nodeGroups: {
      system: { capacity: "on-demand", min: 2, max: 3, taints: { CriticalAddonsOnly: "true:NoSchedule" } },
      workers: { capacity: "spot", instanceFamily: "general-purpose", instanceSize: "large", min: 1, max: 6 },
    },
  };
  const problems = examine(config).problems.map(({ path, message }) => {
    const key = pathText(path.filter((part) => typeof part === "string"));
    return `${FLAGS[key] ?? key}: ${message}`;
  });
  // Zones that we made from a bad region would only repeat its problem.
  const own = problems.filter((problem) => answers.zones || !problem.startsWith("--zones"));
  if (problems.length > 0) throw new UserError(own.join("\n"));
  return `# yaml-language-server: $schema=${schemaPath}\n${printConfig(config, { comments: COMMENTS })}`;
}
