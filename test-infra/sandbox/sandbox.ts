import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Moto } from "./account/moto";
import { type Address, addressIn, furnish } from "./environment";
import { asset } from "./paths";
import { onExit } from "./processes";
import { installTools } from "./tools";

// On Node 20 the AWS SDK would open every start with a notice about its own future releases.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

export interface Sandbox extends Address {
  /** Settles when `ekstack-sandbox down` asks for it. */
  readonly stopRequested: Promise<void>;
  stop(): Promise<void>;
}

/** When this fails, let the process end: whatever was started goes with it. */
export async function startSandbox(): Promise<Sandbox> {
  const tools = await installTools();
  // A shell that has entered a sandbox has that one's temporary folder, which goes when it stops.
  const outer = addressIn(process.env);
  const dir = realpathSync(mkdtempSync(join(outer ? dirname(outer.dir) : tmpdir(), "ekstack-sandbox-")));
  const cleanUp = onExit([asset("shell/clean-up.sh"), dir]);
  furnish(dir, tools);
  const moto = await Moto.start(tools, join(dir, "logs"));
  // Loaded only now, so that the AWS SDK and moto take their second each side by side.
  const { startServices } = await import("./services.js");
  await moto.ready();
  const services = await startServices(dir, tools, moto);
  return {
    ...services,
    async stop(): Promise<void> {
      await services.stop();
      await moto.process.stop();
      await cleanUp();
    },
  };
}
