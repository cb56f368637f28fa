/** C0 and C1 controls, DEL, and bidirectional embeddings, overrides and isolates. Tabs and line ends are harmless. */
const CONTROLS = /(?![\t\n]|\r\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
}

/** Writes each control character as `\uXXXX`, so that the text cannot drive a terminal or reorder what follows it. */
export function escapeControls(text: string): string {
  return text.replace(CONTROLS, unicodeEscape)
}

/** JSON that is safe to print, and parses to the same value. `JSON.stringify` alone escapes only C0. */
export function printableJson(value: unknown, indent?: number): string {
  return escapeControls(JSON.stringify(value, null, indent) ?? 'null')
}
