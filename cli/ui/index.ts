export { confirm } from "./confirm";
export { ensuring, stopIfInterrupted } from "./interrupt";
export { isLive, note, type Report, step, warn } from "./progress";
export { count, duration, print, printJson, table } from "./text";
