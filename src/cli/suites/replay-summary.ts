import type { ReplayVerdict } from '../../suites/tau2/verdict.ts'

const MAX_SHOWN = 20
const CONTEXT_LENGTH = 40

function excerptAt(text: string, offset: number): string {
  const start = Math.max(0, offset - CONTEXT_LENGTH)
  const end = offset + CONTEXT_LENGTH
  return `${start > 0 ? '…' : ''}${text.slice(start, end).replaceAll('\n', '\\n')}${end < text.length ? '…' : ''}`
}

function outputLines({ firstDifference }: ReplayVerdict): string[] {
  if (!firstDifference) return []
  const { message, tool, offset, recorded, replayed } = firstDifference
  const where = recorded === replayed ? 'in whether it is flagged as an error' : `at character ${offset}`
  return [
    `  message ${message}, the output of ${tool}, differs ${where}`,
    `    recorded: ${excerptAt(recorded, offset)}`,
    `    replayed: ${excerptAt(replayed, offset)}`,
  ]
}

function verdictLines({ passed, recordedPassed, diagnosis }: ReplayVerdict): string[] {
  if (recordedPassed !== !passed) return []
  return [
    passed ? '  it passes, and was recorded as failing' : `  it was recorded as passing, and fails: ${diagnosis?.text}`,
  ]
}

/** A replay as text: each conversation that came out differently, and then the counts. */
export function describeReplay(verdicts: ReplayVerdict[]): string {
  const countOf = (test: (verdict: ReplayVerdict) => boolean): number => verdicts.filter(test).length
  const differing = verdicts.flatMap((verdict) => {
    const lines = [...outputLines(verdict), ...verdictLines(verdict)]
    return lines.length > 0 ? [`${verdict.id} (task ${verdict.task})\n${lines.join('\n')}\n`] : []
  })
  const recorded = countOf(({ recordedPassed }) => recordedPassed !== null)
  const judged = countOf(({ judgement }) => judgement === 'recorded')
  const unjudged = countOf(({ judgement }) => judgement === 'missing')
  return [
    ...differing.slice(0, MAX_SHOWN),
    differing.length > MAX_SHOWN && `${differing.length - MAX_SHOWN} more differ. --json lists them all.\n`,
    `Passed: ${countOf(({ passed }) => passed)} of ${verdicts.length}`,
    `Same tool outputs as recorded: ${countOf(({ outputsMatch }) => outputsMatch)} of ${verdicts.length}`,
    recorded > 0 &&
      `Same verdict as recorded: ${countOf(({ passed, recordedPassed }) => passed === recordedPassed)} of ${recorded}`,
    judged > 0 && `Taking the recorded judge's word: ${judged}`,
    unjudged > 0 && `Without the judge's verdict that they need, which counts as met: ${unjudged}`,
  ]
    .filter(Boolean)
    .join('\n')
}
