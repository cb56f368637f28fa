type LogFields = Record<string, string | number | boolean | null | undefined>

/** Drizzle's errors end with the failed query's values, which may be a prompt or a report's token. */
function withoutQueryValues(_name: string, value: unknown): unknown {
  return typeof value === 'string' ? value.replace(/\nparams: .*/s, '') : value
}

/** Writes one line of JSON. Fields are ids, counts and error messages: never a secret or a prompt. */
export function log(level: 'info' | 'warn' | 'error', event: string, fields: LogFields = {}): void {
  console[level](JSON.stringify({ time: new Date().toISOString(), level, event, ...fields }, withoutQueryValues))
}
