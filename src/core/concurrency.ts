import { sleep } from './retry.ts'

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
 * A long loop shares its thread with the proxy, so every so many items this lets waiting requests run. `turns` is the
 * size of one item: the larger the items, the more often it pauses.
 */
export async function yieldPeriodically(index: number, turns = 1): Promise<void> {
  if ((index + 1) % Math.ceil(TURNS_BETWEEN_PAUSES / turns) === 0) await sleep(1)
}
