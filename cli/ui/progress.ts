import type { createLogUpdate } from "log-update";
import { duration } from "./text";

/** Says what a step is doing now. */
export type Report = (detail: string) => void;

interface Step {
  readonly title: string;
  readonly startedAt: number;
  detail: string;
}

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;

const running = new Set<Step>();
let screen: ReturnType<typeof createLogUpdate> | undefined;

/** Whether progress is redrawn in place. */
export function isLive(): boolean {
  return process.stderr.isTTY && !process.env.CI && process.env.TERM !== "dumb";
}

/** Runs `work` under a title on standard error: one live line on a terminal, a line for each report elsewhere. */
export async function step<T>(title: string, work: (report: Report) => Promise<T>): Promise<T> {
  const live = isLive();
  const current: Step = { title, startedAt: Date.now(), detail: "" };
  const frames = live ? setInterval(draw, FRAME_MS).unref() : undefined;
  if (live) running.add(current);
  else note(`${title}...`);

  let outcome = "failed";
  try {
    const result = await work((detail) => {
      if (!live && detail !== current.detail) note(`${title}: ${detail}`);
      current.detail = detail;
    });
    outcome = "done";
    return result;
  } finally {
    clearInterval(frames);
    running.delete(current);
    note(`${title}: ${outcome} (${duration(Date.now() - current.startedAt)})`);
  }
}

/** A line on standard error that stays, above any live steps. */
export function note(text: string): void {
  screen?.clear();
  process.stderr.write(`${text}\n`);
  if (screen) draw();
}

export function warn(text: string): void {
  note(`Warning: ${text}`);
}

function draw(): void {
  if (running.size === 0) {
    screen?.done();
    screen = undefined;
    return;
  }
  screen ??= (require("log-update").createLogUpdate as typeof createLogUpdate)(process.stderr, { showCursor: true });
  const now = Date.now();
  const spinner = SPINNER[Math.floor(now / FRAME_MS) % SPINNER.length];
  const line = ({ title, startedAt, detail }: Step): string =>
    `${spinner} ${title} (${duration(now - startedAt)})${detail && `: ${detail}`}`;
  screen([...running].map(line).join("\n"));
}
