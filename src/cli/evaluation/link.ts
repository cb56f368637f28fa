import type { EvaluationSummary } from '../../api/evaluations/view.ts'

const SHOWS = {
  full: 'the full report, with prompts, answers and transcripts',
  summary: 'a summary: scores and costs, without prompts or transcripts',
}

/** A report's link with what it shows, on a second line so that the first ends in the URL. Empty if there is no link. */
export function describeLink(
  { reportUrl, reportDetail }: Pick<EvaluationSummary, 'reportUrl' | 'reportDetail'>,
  label = 'Report',
): string {
  if (!reportUrl) return ''
  return `${label}: ${reportUrl}\nAnyone with this link sees ${SHOWS[reportDetail ?? 'full']}.`
}
