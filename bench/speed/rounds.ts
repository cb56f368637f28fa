const ROUNDS = 5

/**
 * Measures each contender in turn, several times over, and gives each one's middle result by `rateOf`. A shared machine's
 * speed drifts by a third within minutes, which would decide a comparison of single runs.
 */
export async function inRounds<Name extends string, Result>(
  contenders: Record<Name, () => Promise<Result>>,
  rateOf: (result: Result) => number,
): Promise<Record<Name, Result>> {
  const entries = Object.entries<() => Promise<Result>>(contenders)
  const results: Result[][] = entries.map(() => [])
  for (let round = 1; round <= ROUNDS; round++) {
    const shown: string[] = []
    for (const [index, [name, measure]] of entries.entries()) {
      const result = await measure()
      results[index]?.push(result)
      shown.push(`${name} ${rateOf(result).toFixed(0)}`)
    }
    console.log(`Round ${round}: ${shown.join(', ')}`)
  }
  const middles = results.map((own) => own.sort((a, b) => rateOf(a) - rateOf(b))[Math.floor(ROUNDS / 2)])
  return Object.fromEntries(entries.map(([name], index) => [name, middles[index]])) as Record<Name, Result>
}
