import { cost } from './cells/cost.ts'
import { delegation } from './cells/delegation.ts'
import { errors } from './cells/errors.ts'
import { failures } from './cells/failures.ts'
import { headToHead } from './cells/head-to-head.ts'
import { leaderboard } from './cells/leaderboard.ts'
import { measures } from './cells/measures.ts'
import { method } from './cells/method.ts'
import { notes } from './cells/notes.ts'
import { preferences } from './cells/preferences.ts'
import { routers } from './cells/routers.ts'
import { tasks } from './cells/tasks.ts'
import { verdict } from './cells/verdict.ts'
import type { Cell, Report, Section } from './report.ts'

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
