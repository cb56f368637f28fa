// Renders one report of scripted results, and prints what that took. Arguments: models, tasks, repetitions.
import { renderPage } from '../../reports/page.ts'
import { analyse } from '../../reports/report.ts'
import { crowdOf, snapshotOf } from '../../test/support/snapshots.ts'

const [models, tasks, repetitions] = process.argv.slice(2).map(Number)
const snapshot = snapshotOf(crowdOf(models, tasks, repetitions))
const start = process.cpuUsage()
renderPage(analyse(snapshot, { episode: (id) => `?episode=${id}` })).then((page) => {
  const { user, system } = process.cpuUsage(start)
  const figures = { episodes: snapshot.episodes.length, cpuMs: (user + system) / 1000, bytes: Buffer.byteLength(page) }
  console.log(JSON.stringify(figures))
})
