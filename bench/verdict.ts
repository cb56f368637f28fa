/** Prints a figure beside its target. A miss makes the benchmark's exit status 1. */
export function verdict(label: string, figure: string, target: string, met: boolean): void {
  console.log(`${met ? 'met   ' : 'MISSED'}  ${label}: ${figure} (target: ${target})`)
  if (!met) process.exitCode = 1
}

export async function timed<Value>(work: () => Promise<Value>): Promise<{ value: Value; ms: number }> {
  const start = performance.now()
  const value = await work()
  return { value, ms: performance.now() - start }
}
