// Reads a trial's present state, and stops it if its candidate is shown to be worse.

import { LRUCache } from 'lru-cache'
import type { TrialSnapshot, TrialStatus } from '../../../reports/trial/snapshot.ts'
import { createBatcher } from '../../core/batch.ts'
import { log } from '../../core/log.ts'
import { isWorse, trialResults } from '../../scoring/trial/results.ts'
import { getModelRow } from '../../store/models.ts'
import type { Store } from '../../store/store.ts'
import { findTrial, getTotals, markWorse, type TrialRow } from '../../store/trials.ts'
import { specOf } from '../registry.ts'
import type { Services } from '../services.ts'
import { changedArms } from './rows.ts'

async function stopAsWorse(store: Store, trial: TrialRow): Promise<void> {
  await markWorse(store, trial)
  log('warn', 'trial_stopped', { model: trial.model, candidate: trial.candidate })
}

/** Outcomes that arrive together share one look. */
const looks = new LRUCache<string, ReturnType<typeof createBatcher<null>>>({
  max: 1000,
  memoMethod: () => createBatcher(Number.POSITIVE_INFINITY),
})

/** Call it when the trial has new outcomes. A look that fails is made up for by the next. */
export async function stopIfWorse(store: Store, id: string): Promise<void> {
  await looks.memo(id)(null, async () => {
    const [trial, totals] = await Promise.all([findTrial(store, 'id', id), getTotals(store, id)])
    if (trial && !trial.endedAt && !trial.worseAt && isWorse(totals, trial.within)) await stopAsWorse(store, trial)
  })
}

function statusOf({ endedAt }: TrialRow, share: number): TrialStatus {
  if (endedAt) return 'ended'
  if (share === 0) return 'stopped'
  return share === 1 ? 'promoted' : 'running'
}

export async function trialSnapshot(services: Services, trial: TrialRow): Promise<TrialSnapshot> {
  const { store } = services
  const { id, model, control, candidate, within, token, createdAt, endedAt } = trial
  // With a full database the latest calls are missing, and a trial must still be readable, to be stopped.
  await services.ledger.flush().catch(() => undefined)
  const [totals, row] = await Promise.all([getTotals(store, id), endedAt ? undefined : getModelRow(store, model)])
  const results = trialResults(totals, within)
  if (results.verdict === 'worse' && !trial.worseAt && !endedAt) await stopAsWorse(store, trial)
  const isShownWorse = results.verdict === 'worse' || trial.worseAt !== null
  const spec = row && specOf(row)
  const share = spec && 'share' in spec && !isShownWorse ? spec.share : 0
  const changed = await changedArms(services, trial)
  const unlessChanged = changed.length > 0 ? 'undecided' : results.verdict
  const verdict = isShownWorse ? 'worse' : unlessChanged
  const settings = { id, model, control, candidate, within, share, token, createdAt, endedAt }
  return { ...settings, status: statusOf(trial, share), ...results, verdict, changed, totals }
}
