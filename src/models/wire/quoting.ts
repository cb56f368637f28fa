// Tracks whether a position in a reply is inside quotes or code, where a tag such as <tool_call> is only text.

export interface QuoteState {
  /** Inside double quotes or backticks that opened on this line, as in a JSON string. */
  quoted: '"' | '`' | undefined
  /** Inside a fenced code block. */
  fenced: boolean
  /** Nothing but white space comes before it on its line. */
  startsLine: boolean
}

export const UNQUOTED: QuoteState = { quoted: undefined, fenced: false, startsLine: true }

const TOKENS = /```|\\.|["`\n]|[^\s"`\\]+/g

/** The state after reading `text`. */
export function quoteStateAfter(state: QuoteState, text: string): QuoteState {
  let { quoted, fenced, startsLine } = state
  for (const [token] of text.matchAll(TOKENS)) {
    if (token === '\n' || token === quoted) quoted = undefined
    else if (token === '```' && !quoted) fenced = !fenced
    else if (token === '"' || token === '`') quoted ??= token
    startsLine = token === '\n'
  }
  return { quoted, fenced, startsLine }
}
