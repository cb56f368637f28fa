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

/** Long work shares its thread with the proxy. Waiting for a local database lets no other request run, but a timer does. */
export const yieldToRequests = (): Promise<void> => sleep(1)

/** Yields every so many items. `turns` is the size of one item: the larger the items, the more often it yields. */
export async function yieldPeriodically(index: number, turns = 1): Promise<void> {
  if ((index + 1) % Math.ceil(TURNS_BETWEEN_PAUSES / turns) === 0) await yieldToRequests()
}
