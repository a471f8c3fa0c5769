import { isUtf8 } from "node:buffer";
import {
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { UserError } from "../errors";

/** The first file that kubectl reads, whose entries win over those of any later one. */
export function defaultKubeconfig(): string {
  return process.env.KUBECONFIG?.split(delimiter).find(Boolean) ?? join(homedir(), ".kube", "config");
}

/** Rewrites a kubeconfig under kubectl's own lock, whole or not at all. */
export function editKubeconfig(file: string, edit: (text: string) => string): void {
  const lock = `${file}.lock`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(lock, "", { flag: "wx" });
  } catch (error) {
    const held = existsSync(lock);
    throw new UserError(
      held
        ? `Another program is writing ${file}. Try again, or remove ${lock} if none is.`
        : `Cannot write ${file} (${(error as Error).message}). Name another file with --kubeconfig.`,
    );
  }
  try {
    const exists = existsSync(file);
    if (exists && !statSync(file).isFile()) throw new UserError(`${file} is not a file. Name one with --kubeconfig.`);
    const target = exists ? realpathSync(file) : file;
    const bytes = exists ? readFileSync(target) : Buffer.of();
    if (!isUtf8(bytes)) throw new UserError(`${file} is not UTF-8, and was left as it is. Save it as UTF-8.`);
    const text = edit(bytes.toString());
    const temporary = `${target}.${process.pid}`;
    writeFileSync(temporary, text, { mode: exists ? statSync(target).mode : 0o600 });
    renameSync(temporary, target);
  } finally {
    rmSync(lock);
  }
}
