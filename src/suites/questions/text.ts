/** What may surround an answer without being part of it. Each pattern captures the inside. */
const WRAPPERS = [
  /^(.*[^.])[.。]$/s,
  // "5!" and "n!" are factorials.
  /^(.*\p{L}{3})!$/su,
  /^\*{1,3}([^*]+)\*{1,3}$/,
  /^`+([^`]+)`+$/,
  /^"([^"]+)"$/,
  /^'([^']+)'$/,
  /^\$\$?([^$]+)\$\$?$/,
  /^\\[([](.+)\\[)\]]$/s,
  /^\\(?:boxed|text|textbf|mathrm)\{(.+)\}$/s,
]

const MAX_WRAPPERS = 10

function unwrap(text: string, wrappersLeft = MAX_WRAPPERS): string {
  const inner = WRAPPERS.map((wrapper) => text.match(wrapper)?.[1]?.trim()).find(Boolean)
  return inner && wrappersLeft > 0 ? unwrap(inner, wrappersLeft - 1) : text
}

/** An answer without its case, spacing, typography and wrapping. Not NFKC, which would turn 10² into 102. */
export function normalizeAnswer(text: string): string {
  const normalized = text
    .normalize('NFC')
    .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize('NFKC'))
    .replace(/[\u00ad\u200b\ufeff]/g, '')
    .replace(/[‘’]/g, "'")
    .replace(/[“”„]/g, '"')
    .replace(/[‐‑–−]/g, '-')
    .replace(/\s+/g, ' ')
  return unwrap(normalized.trim().toLowerCase())
}

export function sameText(first: string, second: string): boolean {
  const [one, other] = [first, second].map((text) => normalizeAnswer(text).replace(/^the (?=\p{L})/u, ''))
  return one === other
}
