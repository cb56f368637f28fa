import { browser } from './browser.ts'
import { caveats } from './caveats.ts'
import { cost, weights } from './cost.ts'
import { diagnoses, errors, failures } from './failures.ts'
import { format } from './format.ts'
import { headToHead, leaderboard } from './leaderboard.ts'
import { method } from './method.ts'
import { page, terms } from './page.ts'
import { race } from './race.ts'
import { check, delegation, routers } from './routing.ts'
import { saving } from './saving.ts'
import { grid, suite, tasks } from './tasks.ts'
import { transcript } from './transcript.ts'
import { unranked, verdict } from './verdict.ts'

export const english = {
  format,
  terms,
  page,
  browser,
  verdict,
  unranked,
  caveats,
  leaderboard,
  cost,
  saving,
  routers,
  check,
  delegation,
  tasks,
  grid,
  diagnoses,
  failures,
  errors,
  headToHead,
  weights,
  suite,
  method,
  race,
  transcript,
}

export type Catalogue = typeof english
