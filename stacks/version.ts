/** This package's version. */
export const VERSION: string = require("ekstack/package.json").version;
