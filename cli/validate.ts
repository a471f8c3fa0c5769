import { ConfigError } from "../config/errors";
import { defaultConfigFile, loadConfig } from "../config/load";
import { pathText } from "../modules/shared/problems";

/** Prints the verdict on a config, and returns whether it is valid. */
export function validate({ file = defaultConfigFile(), json }: { file?: string; json?: boolean }): boolean {
  try {
    const { name, region, kubernetesVersion } = loadConfig(file);
    const verdict = `${file} is valid: cluster ${name} in ${region}, Kubernetes ${kubernetesVersion}.`;
    console.log(json ? JSON.stringify({ valid: true, problems: [] }) : verdict);
    return true;
  } catch (error) {
    if (!json || !(error instanceof ConfigError)) throw error;
    const problems = error.problems.map(({ path, position, message }) => ({
      file: error.file,
      ...position,
      path: pathText(path),
      message,
    }));
    console.log(JSON.stringify({ valid: false, problems }));
    return false;
  }
}
