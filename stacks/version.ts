import { dirname } from "node:path";

/** This package's version. */
export const VERSION: string = require("ekstack/package.json").version;

/** Where this package is. A file's own `__dirname` is lost in a bundle. */
export const PACKAGE_FOLDER = dirname(require.resolve("ekstack/package.json"));
