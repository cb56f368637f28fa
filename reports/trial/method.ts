import { describeMargin } from '../../src/scoring/race/wording.ts'
import { ALPHA } from '../../src/scoring/trial/sequential-test.ts'
import type { Section } from '../analysis.ts'
import { count, percent } from '../components/format.ts'
import { html } from '../components/html.ts'
import { definitionList } from '../components/table.ts'
import type { TrialSnapshot } from './snapshot.ts'

export function methodSection(trial: TrialSnapshot): Section {
  const body = definitionList([
    [
      'Assignment',
      `${count(trial.draws, 'draw')} at random. An episode keeps its arm for its whole length. Unnamed requests with one opening share a draw, and count once in the test.`,
    ],
    ['Outcomes', 'As the application reported them. Rostrum graded nothing.'],
    [
      'Test',
      `A sequential test by betting, which holds however often this page is read, and across changes of the share. A candidate more than ${describeMargin(trial)} worse is called safe at most ${percent(ALPHA)} of the time, and one within that is called worse as seldom.`,
    ],
    ['Missing outcomes', 'Each is taken at its least favourable, so they cannot be the cause of a verdict.'],
    [
      'Saving',
      'The candidate’s episodes, times the difference in cost between the arms, from the ledger. Failed attempts and fallbacks are charged to their episode’s arm. Its interval is for one look.',
    ],
    ['Trial', html`<code>${trial.id}</code>`],
  ])
  return { id: 'method', title: 'Method', body }
}
