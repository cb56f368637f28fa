/** Returns a function that runs the tasks given to it one at a time, in order. */
export function createMutex(): <Result>(task: () => Promise<Result>) => Promise<Result> {
  let last: Promise<unknown> = Promise.resolve()
  return (task) => {
    const result = last.then(task)
    last = result.catch(() => undefined)
    return result
  }
}

const TURNS_BETWEEN_PAUSES = 200

/**
 * For long loops, which have one thread with the proxy: every so many items, it lets waiting requests run. An item that
 * is an episode or a group holds many `turns`, and is that much more work.
 */
export async function yieldPeriodically(index: number, turns = 1): Promise<void> {
  if ((index + 1) % Math.ceil(TURNS_BETWEEN_PAUSES / turns) === 0)
    await new Promise((resolve) => setTimeout(resolve, 1))
}
