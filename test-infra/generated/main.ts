import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../sandbox/paths";
import { GENERATED_FILES } from "./files";

for (const [file, make] of Object.entries(GENERATED_FILES)) writeFileSync(join(PACKAGE_ROOT, file), make());
