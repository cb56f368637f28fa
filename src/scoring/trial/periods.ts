const SHORTEST_MS = 1024
const PERIODS_A_DOUBLING = 32

/**
 * The start of the period that a trial counts this moment in. A period lasts a second, or about 2% of the trial's age if
 * that is longer, so a year has under 700 of them.
 */
export function periodOf(startedAt: number, time: number): number {
  const age = Math.max(1, time - startedAt)
  const length = Math.max(SHORTEST_MS, 2 ** Math.floor(Math.log2(age)) / PERIODS_A_DOUBLING)
  return startedAt + Math.floor(age / length) * length
}
