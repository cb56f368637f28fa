import { messageOf } from '../errors.ts'

/** Runs `work`, and has Ctrl-C call `cancel` meanwhile. A second Ctrl-C leaves at once. */
export async function cancellable<Result>(
  cancel: () => Promise<unknown>,
  work: () => Promise<Result>,
): Promise<Result> {
  let firstAt: number | undefined
  function onSignal(): void {
    // Under `npm start` one Ctrl-C arrives twice: from the terminal, and from npm.
    if (firstAt !== undefined && Date.now() - firstAt > 500) process.exit(130)
    if (firstAt !== undefined) return
    firstAt = Date.now()
    process.exitCode = 130
    cancel().catch((error: unknown) => console.error(`Could not cancel: ${messageOf(error)}`))
  }
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP']
  for (const signal of signals) process.on(signal, onSignal)
  try {
    return await work()
  } finally {
    for (const signal of signals) process.off(signal, onSignal)
  }
}
