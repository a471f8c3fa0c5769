/** A failure whose message tells the user all there is to know: what happened, then the fix. Shown with no trace. */
export class UserError extends Error {
  override readonly name: string = "UserError";
}
