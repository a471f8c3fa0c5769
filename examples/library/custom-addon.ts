// The five stacks from a typed object, with an add-on of your own and one underlying resource overridden.
import { App } from "cdktf";
import { type Addon, type Config, EksStacks } from "ekstack";

const config: Config = {
  apiVersion: "ekstack/v1",
  name: "typed",
  region: "us-east-1",
  kubernetesVersion: "1.36",
  aws: { accountId: "123456789012" },
  vpc: { zones: ["us-east-1a", "us-east-1b"], nat: "single", ipv6: true },
  cluster: { publicAccessCidrs: ["203.0.113.0/24"], ipFamily: "ipv6", deletionProtection: false },
  access: { admins: ["arn:aws:iam::123456789012:role/platform-admin"] },
  nodeGroups: { workers: { min: 2, max: 4 } },
};

const externalSecrets: Addon = {
  name: "external-secrets",
  install(addon): void {
    const { region, accountId } = addon.cluster;
    const secrets = addon.arn(`secretsmanager:${region}:${accountId}:secret:apps/*`);
    const serviceAccount = addon.role({ statements: [{ Action: "secretsmanager:GetSecretValue", Resource: secrets }] });
    const chart = { repository: "https://charts.external-secrets.io", chart: "external-secrets", version: "0.20.4" };
    addon.chart(chart, { serviceAccount });
  },
};

const app = new App();
const stacks = new EksStacks(app, config, { customAddons: [externalSecrets] });
stacks.vpc.vpc?.resource.addOverride("enable_network_address_usage_metrics", true);
app.synth();
