import { sum } from '../../src/scoring/statistics.ts'
import { plainText } from '../components/dom.ts'
import { count, formatDate, percent } from '../components/format.ts'
import { renderDocument } from '../pages/document.ts'
import { notebook } from '../pages/notebook.ts'
import { armsSection } from './arms.ts'
import { methodSection } from './method.ts'
import { overTimeSection, savingSection } from './over-time.ts'
import type { TrialSnapshot } from './snapshot.ts'
import { headline, verdictSection } from './verdict.ts'

const SECTIONS = [verdictSection, armsSection, overTimeSection, savingSection, methodSection]

function scopeLine({ arms, status, share, endedAt }: TrialSnapshot): string {
  const state = {
    running: `${percent(share)} of new ones go to the candidate`,
    promoted: 'promoted: all new ones go to the candidate',
    stopped: 'stopped: all new ones go to the control',
    ended: `ended on ${formatDate(endedAt ?? 0)}`,
  }
  return `${count(sum(arms.map(({ episodes }) => episodes)), 'live episode')} · ${state[status]}`
}

export function renderTrialPage(trial: TrialSnapshot): Promise<string> {
  const title = `${trial.candidate} against ${trial.control}`
  const scope = scopeLine(trial)
  const body = notebook({
    kicker: `Trial · ${trial.model} · since ${formatDate(trial.createdAt)}`,
    title,
    scope,
    sections: SECTIONS.flatMap((section) => section(trial) ?? []),
    footnote: 'This page holds sums alone, and no prompt or reply.',
  })
  return renderDocument({ title, description: `${plainText(headline(trial))} ${scope}` }, body)
}
