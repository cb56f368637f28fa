// Renders one report of scripted results, and prints what that took. Arguments: models, tasks, repetitions.

import { analyse } from '../../reports/analysis.ts'
import { renderPage } from '../../reports/pages/report.ts'
import type { Diagnosis } from '../../src/core/episode-result.ts'
import { questionSuite } from '../../src/suites/questions/question-suite.ts'
import { crowdOf, snapshotOf } from '../../test/support/snapshots.ts'

/** Text of its own in memory, as it is after a read from the database. */
const stored = (text: string): string => Buffer.from(text).toString()

const [models, tasks, repetitions] = process.argv.slice(2).map(Number)
const snapshot = snapshotOf(crowdOf(models, tasks, repetitions))

// The server holds the suite too. In a question suite, each task has a prompt and a diagnosis of its own.
const questions = snapshot.tasks.map(({ id }) => ({ id, question: stored(id.padEnd(200, ' word')), answer: id }))
const suite = questionSuite('bench', '1', { questions })
snapshot.tasks = suite.tasks.map(({ id, name, summary, prompt }) => ({ id, name, summary, prompt }))
const diagnoses = questions.map(({ id }): Diagnosis => ({ kind: 'wrong_answer', text: stored(id.padEnd(80, ' word')) }))
const timeout: Diagnosis = { kind: 'error', text: 'Timed out.' }
for (const [index, episode] of snapshot.episodes.entries()) {
  episode.id = stored(episode.id)
  episode.task = questions[index % tasks].id
  // With an answer and a check's verdict, the report searches both kinds of cascade.
  episode.answer = episode.status === 'passed' ? 0 : 1 + (index % 7)
  episode.verified = episode.status === 'passed' || index % 9 === 0
  episode.diagnosis &&= diagnoses[index % tasks]
  if (index % 1001 === 1000) Object.assign(episode, { status: 'error', diagnosis: timeout })
}

const start = process.cpuUsage()
renderPage(analyse(snapshot, { episode: (id) => `?episode=${id}` })).then((page) => {
  const { user, system } = process.cpuUsage(start)
  const figures = { episodes: snapshot.episodes.length, cpuMs: (user + system) / 1000, bytes: Buffer.byteLength(page) }
  console.log(JSON.stringify({ ...figures, tasks: suite.tasks.length }))
})
