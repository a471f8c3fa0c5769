// Without cdktf, so that checking a config does not pay for loading it.

/** How cdktf writes a token into a string. */
export const STRING_TOKEN = /\$\{TfToken\[[^\]]+\]\}/;

/** Whether the text stands for a string, list or map that only Terraform will know. */
export function hasToken(text: string): boolean {
  return /[$#&]\{TfToken\[/.test(text);
}
