import type { Cell, Report, Section } from '../analysis.ts'
import { cost } from './cost.ts'
import { delegation } from './delegation.ts'
import { errors } from './errors.ts'
import { failures } from './failures.ts'
import { headToHead } from './head-to-head.ts'
import { leaderboard } from './leaderboard.ts'
import { method } from './method.ts'
import { notes } from './notes.ts'
import { preferences } from './preferences.ts'
import { routers } from './routers.ts'
import { measures } from './suite.ts'
import { tasks } from './tasks.ts'
import { verdict } from './verdict.ts'

/** The report, from top to bottom. */
const CELLS: Cell[] = [
  verdict,
  notes,
  leaderboard,
  cost,
  routers,
  delegation,
  tasks,
  failures,
  errors,
  headToHead,
  preferences,
  measures,
  method,
]

export function sectionsOf(report: Report): Section[] {
  return CELLS.flatMap((cell) => cell(report) ?? [])
}
