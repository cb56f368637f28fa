/** The exit status of a process that Ctrl-C ended. */
export const EXIT_INTERRUPTED = 130

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

/** Under `npm start` one Ctrl-C arrives twice: from the terminal, and from npm. */
const SAME_PRESS_MS = 500

/**
 * Calls the next handler at each Ctrl-C, SIGTERM or SIGHUP, and exits when none is left. Returns a function that stops
 * listening.
 */
export function onInterrupts(...handlers: (() => void)[]): () => void {
  let lastAt = -Infinity
  function onSignal(): void {
    if (Date.now() - lastAt < SAME_PRESS_MS) return
    lastAt = Date.now()
    const handler = handlers.shift()
    if (handler) handler()
    else process.exit(EXIT_INTERRUPTED)
  }
  for (const signal of SIGNALS) process.on(signal, onSignal)
  return () => {
    for (const signal of SIGNALS) process.off(signal, onSignal)
  }
}

/** Runs `create`, and removes the signal listeners that it adds. */
export function withoutSignalListeners<Result>(create: () => Result): Result {
  const before = new Set(SIGNALS.flatMap((signal) => process.listeners(signal)))
  const result = create()
  for (const signal of SIGNALS) {
    for (const listener of process.listeners(signal)) if (!before.has(listener)) process.off(signal, listener)
  }
  return result
}
