// Readies a fresh clone: installs the packages if they are not those of the lock file, then builds.
// Plain JavaScript, since it runs before anything is installed.
const { spawnSync } = require("node:child_process");
const { existsSync, lstatSync, readFileSync } = require("node:fs");
const { join } = require("node:path");

const root = join(__dirname, "..");
const packagesIn = (lockFile) => JSON.parse(readFileSync(join(root, lockFile), "utf8")).packages;

function isInstalled() {
  // npm writes this last, so an interrupted install has none.
  const receipt = "node_modules/.package-lock.json";
  if (!existsSync(join(root, receipt))) return false;
  // A linked folder is another checkout's, and `npm ci` would empty it.
  if (lstatSync(join(root, "node_modules")).isSymbolicLink()) return true;
  const installed = packagesIn(receipt);
  return Object.entries(packagesIn("package-lock.json")).every(
    ([path, { version, optional }]) => path === "" || optional || installed[path]?.version === version,
  );
}

function npm(...args) {
  const { status } = spawnSync("npm", args, { cwd: root, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

if (!isInstalled()) npm("ci", "--include=dev", "--no-audit", "--no-fund");
npm("run", "--silent", "build");
