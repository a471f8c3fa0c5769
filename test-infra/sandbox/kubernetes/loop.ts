/** Runs a job soon after it is asked for, never twice at once, and again a little later if it fails. */
export class Loop {
  private timer?: NodeJS.Timeout;
  private retry?: NodeJS.Timeout;
  private running?: Promise<void>;
  private again = false;
  private stopped = false;
  private lastFailure = "";

  constructor(
    private readonly job: () => Promise<void>,
    private readonly log: (message: string) => void,
  ) {}

  readonly wake = (): void => {
    if (this.running) this.again = true;
    else if (!this.stopped) this.timer ??= setTimeout(() => this.run(), 25);
  };

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    await this.running;
  }

  private run(): void {
    this.timer = undefined;
    this.again = false;
    this.running = this.job()
      .catch((error: unknown) => {
        if (!this.stopped && this.lastFailure !== String(error)) this.log(String(error));
        this.lastFailure = String(error);
        this.retry ??= setTimeout(this.wake, 2000).unref();
        this.retry.refresh();
      })
      .finally(() => {
        this.running = undefined;
        if (this.again) this.wake();
      });
  }
}
