/** Humanity's Last Exam must not be published. */
export function isNamedHle(id: string): boolean {
  return /^hle(\b|_)/i.test(id)
}
