import type { Report, Section } from '../analysis.ts'
import { checkSection } from './check.ts'
import { costSection } from './cost.ts'
import { delegationSection } from './delegation.ts'
import { errorsSection } from './errors.ts'
import { failuresSection } from './failures.ts'
import { headToHeadSection } from './head-to-head.ts'
import { leaderboardSection } from './leaderboard.ts'
import { methodSection } from './method.ts'
import { notesSection } from './notes.ts'
import { preferencesSection } from './preferences.ts'
import { raceOutcomesSection, raceSection, raceVerdictSection } from './race.ts'
import { routersSection } from './routers.ts'
import { suiteSection } from './suite.ts'
import { tasksSection } from './tasks.ts'
import { verdictSection } from './verdict.ts'

/** The report's sections, from top to bottom. Each returns null when the evaluation gives it nothing to show. */
export const SECTIONS: ((report: Report) => Section | null)[] = [
  verdictSection,
  notesSection,
  leaderboardSection,
  costSection,
  routersSection,
  checkSection,
  delegationSection,
  tasksSection,
  failuresSection,
  errorsSection,
  headToHeadSection,
  preferencesSection,
  suiteSection,
  methodSection,
]

/** A race's models took different tasks, so its report has none of the sections that compare them. */
export const RACE_SECTIONS: typeof SECTIONS = [
  raceVerdictSection,
  notesSection,
  raceSection,
  raceOutcomesSection,
  errorsSection,
  suiteSection,
  methodSection,
]
