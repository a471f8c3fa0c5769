import { existsSync } from "node:fs";
import { ConfigError } from "../config/errors";
import { defaultConfigFile, loadConfig } from "../config/load";
import { refuseAmbientKubeconfig } from "./ambient-kubeconfig";
import { forgetOtherBackends, refuseStrandedState } from "./state-safety";
import { synthesize } from "./synth";

// The cdktf app. Its argument is the config for a folder that has none of its own.

const [fallback] = process.argv.slice(2);
const useFallback = fallback && !process.env.EKSTACK_CONFIG && !existsSync(defaultConfigFile());
const file = useFallback ? fallback : defaultConfigFile();

try {
  refuseAmbientKubeconfig();
  const spec = loadConfig(file);
  refuseStrandedState(spec, file);
  forgetOtherBackends(synthesize(spec));
} catch (error) {
  if (!(error instanceof ConfigError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
