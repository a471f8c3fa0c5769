/** Far above real use. Input past them is refused before it costs time or memory. */
export const LIMITS = {
  fileBytes: 1024 * 1024,
  nesting: 64,
  /** Values in a file, counting what each alias stands for. */
  values: 200_000,
  /** Characters of text in a file, counted in the same way. */
  text: 16 * 1024 * 1024,
} as const;
