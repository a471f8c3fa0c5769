// Two control planes in one app. Each has five stacks, states and names of its own.
import { App } from "cdktf";
import { type Config, EksStacks } from "ekstack";

function configOf(name: string, cidr: string): Config {
  return {
    apiVersion: "ekstack/v1",
    name,
    region: "us-east-1",
    kubernetesVersion: "1.36",
    aws: { accountId: "123456789012" },
    vpc: { cidr, zones: ["us-east-1a", "us-east-1b"], nat: "single" },
    cluster: { publicAccessCidrs: ["203.0.113.0/24"], deletionProtection: false },
    access: { admins: ["arn:aws:iam::123456789012:role/platform-admin"] },
  };
}

const app = new App();
new EksStacks(app, configOf("blue", "10.1.0.0/16"), { prefix: "blue-" });
new EksStacks(app, configOf("green", "10.2.0.0/16"), { prefix: "green-" });
app.synth();
