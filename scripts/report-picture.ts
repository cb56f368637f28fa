// Draws docs/report.png: a report of the OpenHands Index's SWE-bench results, imported as a user would import them.
// It reads cascades/openhands.*.jsonl.gz in ROSTRUM_TEST_DATA.     usage: npx tsx scripts/report-picture.ts
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { launchBrowser, openPage } from '../test/support/browser.ts'
import { readRows } from '../test/support/routing-data.ts'
import { startRostrum } from '../test/support/server.ts'
import { sharedPath } from '../test/support/shared.ts'

interface Task {
  id: string
  group: string
  outcomes: Record<string, { correct: boolean; costUsd: number }>
}

const MODELS = 10

const folder = sharedPath('cascades')
if (!folder) throw new Error('Set ROSTRUM_TEST_DATA to a folder with cascades/.')
const tasks: Task[] = ['train', 'dev']
  .flatMap((part) => readRows(folder, `openhands.${part}`))
  .filter(({ group }) => group === 'swe-bench')
const passesOf = (model: string): number => tasks.filter(({ outcomes }) => outcomes[model]?.correct).length
const models = Object.keys(tasks[0]?.outcomes ?? {})
  .toSorted((a, b) => passesOf(b) - passesOf(a))
  .slice(0, MODELS)
const rows = tasks.flatMap(({ id, outcomes }) =>
  models.map((model) => ({ task: id, model, passed: outcomes[model]?.correct, costUsd: outcomes[model]?.costUsd })),
)

const [rostrum, browser] = [await startRostrum(), await launchBrowser()]
try {
  const file = join(rostrum.folder, 'results.jsonl')
  writeFileSync(file, rows.map((row) => JSON.stringify(row)).join('\n'))
  const name = 'SWE-bench, from the OpenHands Index'
  const { stdout, stderr } = await rostrum.cli(['evaluations', 'import', 'swe-bench', file, '--name', name, '--json'])
  if (!stdout) throw new Error(stderr)
  const viewport = { width: 1000, height: 800 }
  const { page } = await openPage(browser, JSON.parse(stdout).reportUrl, { viewport, deviceScaleFactor: 1.5 })
  const chart = await page.locator('#cost figure').boundingBox()
  const clip = { x: 0, y: 0, width: viewport.width, height: (chart?.y ?? 0) + (chart?.height ?? 0) + 24 }
  await page.screenshot({ path: 'docs/report.png', fullPage: true, clip })
} finally {
  await browser.close()
  await rostrum.stop()
}
