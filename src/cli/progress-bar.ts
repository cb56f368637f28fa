import { SingleBar } from 'cli-progress'

export interface ProgressBar {
  show(finished: number, total: number, detail: string): void
  stop(): void
}

/** A bar on standard error. Where that is no terminal, as in CI, it is a line every ten seconds. */
export function progressBar(unit: string): ProgressBar {
  const bar = new SingleBar({
    format: `{bar} {value}/{total} ${unit}  {detail}`,
    barCompleteChar: '█',
    barIncompleteChar: '░',
    barsize: 28,
    stream: process.stderr,
    noTTYOutput: true,
    notTTYSchedule: 10_000,
    gracefulExit: false,
    linewrap: true,
  })
  let started = false
  return {
    show(finished, total, detail) {
      if (!started) bar.start(total, finished, { detail })
      started = true
      bar.setTotal(total)
      bar.update(finished, { detail })
    },
    stop: () => bar.stop(),
  }
}
