import { type Address, ownChartMirror } from "./environment";
import { ACCOUNT_ID, ADMIN_ROLE } from "./world";

function charts(): string {
  const mirror = ownChartMirror(process.env);
  if (mirror === undefined)
    return "placeholders, under each chart's name and version (TF_VAR_chart_mirror brings real ones)";
  return mirror === "" ? "real, from upstream" : `real, from ${mirror}`;
}

export function banner({ endpoint }: Address): string {
  return [
    `Sandbox ready at ${endpoint}. You are the role ${ADMIN_ROLE} of account ${ACCOUNT_ID}. Nothing reaches AWS.`,
    "  Real:       Terraform, OpenTofu, their providers, aws, kubectl, helm, each cluster's Kubernetes control plane",
    "  Simulated:  the AWS APIs (EKS, Auto Scaling and STS are ours, the rest is moto), and nodes, which run no containers",
    `  Charts:     ${charts()}`,
  ].join("\n");
}
