declare global {
  /** Left by global-setup.ts. Jest runs both files in one process. */
  var tearDownTarget: (() => Promise<void>) | undefined;
}

export default async function tearDown(): Promise<void> {
  await globalThis.tearDownTarget?.();
}
