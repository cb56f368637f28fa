type LogFields = Record<string, string | number | boolean | null | undefined>

/** Writes one line of JSON. Fields are ids, counts and error messages: never a secret or a prompt. */
export function log(level: 'info' | 'warn' | 'error', event: string, fields: LogFields = {}): void {
  console[level](JSON.stringify({ time: new Date().toISOString(), level, event, ...fields }))
}
