/** A refusal that reaches the client as it is. The message names the bad value and the way out. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly param: string | null = null,
    readonly headers: Record<string, string> = {},
  ) {
    super(message)
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** Quotes a value for a message, cut short so that a huge input makes no huge error. */
export function quote(value: unknown): string {
  const text = JSON.stringify(value) ?? String(value)
  return text.length > 120 ? `${text.slice(0, 120)}…` : text
}

/** Names the first few of the choices that would have been accepted. */
export function oneOf(choices: readonly string[], most = 12): string {
  const shown = choices.slice(0, most).join(', ')
  return choices.length > most ? `${shown} and ${choices.length - most} more` : shown
}
