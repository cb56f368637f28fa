// What an episode of τ²-bench costs in CPU and in memory. It needs the benchmark's data: see docs/tau2.md.
import { setTimeout as sleep } from 'node:timers/promises'
import { playScript, withEnvironment } from '../src/suites/check/play-script.ts'
import { DOMAINS } from '../src/suites/tau2/files.ts'
import { tau2Suite } from '../src/suites/tau2/tau2-suite.ts'
import { startRostrum } from '../test/support/server.ts'
import { sharedPath } from '../test/support/shared.ts'
import { callTool, say, startStandIn } from '../test/support/stand-in.ts'
import { loadDomain } from '../test/support/tau2.ts'
import { checkoutFiles } from '../test/support/tau2-checkout.ts'
import { startInspected } from './heap.ts'
import { verdict } from './verdict.ts'

const AT_ONCE = 50

/** Each base task once, with no warming up, and with its reference calls made in between. */
async function measureCpu(checkout: string): Promise<void> {
  for (const name of DOMAINS) {
    const suite = tau2Suite(
      await loadDomain(name, checkoutFiles(checkout, name)),
      { solo: false, workflow: false },
      'v',
    )
    const tasks = suite.splits?.base ?? []
    const before = process.cpuUsage()
    for (const task of tasks) {
      const { grade } = await withEnvironment(suite, { task, episode: task }, async (environment) =>
        playScript(environment, (await environment.scripts()).solution),
      )
      if (!grade.passed) throw new Error(`The reference of ${name} ${task} fails.`)
    }
    const { user, system } = process.cpuUsage(before)
    const ms = (user + system) / 1000 / tasks.length
    verdict(`CPU to start, solve and grade an episode of ${name}`, `${ms.toFixed(2)} ms`, 'under 10 ms', ms < 10)
  }
}

/** Twenty calls with long outputs, some of which write. */
async function airlineCalls(checkout: string): Promise<[string, object][]> {
  const { open } = await loadDomain('airline', checkoutFiles(checkout, 'airline'))
  const reservations = open(() => '')
    .tables.reservation.rows()
    .slice(0, 5)
  return reservations.flatMap(({ reservation_id, user_id, origin, destination }) => [
    ['get_user_details', { user_id }],
    ['search_direct_flight', { origin, destination: null, date: '2024-05-20' }],
    ['search_onestop_flight', { origin, destination, date: '2024-05-20' }],
    ['cancel_reservation', { reservation_id }],
  ])
}

async function measureMemory(checkout: string): Promise<void> {
  const calls = await airlineCalls(checkout)
  // No agent gets its last reply until all have asked for it, so that every episode is open at its longest.
  const held: (() => void)[] = []
  const standIn = await startStandIn(
    async ({ model, messages }) => {
      if (model === 'user') return say(messages.length > 2 ? '###STOP###' : 'Hello.')
      const next = calls[messages.filter(({ role }) => role === 'tool').length]
      if (next) return callTool(...next)
      await new Promise<void>((resolve) => held.push(resolve))
      return say('Done.')
    },
    { record: false },
  )

  // Another server imports the data, so that the measured one starts cold and all episodes want it at once.
  const importer = await startRostrum()
  const { code, stderr } = await importer.cli(['suites', 'import', 'tau2', checkout])
  await importer.kill()
  if (code !== 0) throw new Error(stderr)
  const { rostrum, heapMb } = await startInspected(importer.folder)
  try {
    for (const model of ['agent', 'user']) {
      await rostrum.call('POST', '/v1/models', {
        id: `scripted-${model}`,
        model,
        baseUrl: standIn.url,
        maxConcurrency: AT_ONCE,
      })
    }
    const idle = await heapMb()
    const request = {
      suite: 'tau2-airline',
      models: ['scripted-agent'],
      user: 'scripted-user',
      repetitions: 1,
      concurrency: AT_ONCE,
    }
    const { id } = await rostrum.call('POST', '/v1/evaluations', request)
    let peak = 0
    let evaluation = { status: 'running', progress: { finished: 0, errors: 0 } }
    while (evaluation.status === 'running') {
      const allWaiting = held.length === AT_ONCE
      peak = Math.max(peak, await heapMb())
      if (allWaiting) for (const release of held.splice(0)) release()
      await sleep(20)
      evaluation = await rostrum.call('GET', `/v1/evaluations/${id}`)
      if (evaluation.progress.errors > 0) throw new Error('An episode ended in an error.')
    }
    const figure = `${peak.toFixed(0)} MB, from ${idle.toFixed(0)} MB idle`
    verdict(
      `highest heap seen in workerd, garbage included, with ${AT_ONCE} airline episodes at once`,
      figure,
      'under 128 MB',
      peak < 128,
    )
  } finally {
    await rostrum.stop()
    standIn.close()
  }
}

const checkout = sharedPath('tau2')
if (checkout) {
  await measureCpu(checkout)
  await measureMemory(checkout)
} else console.log('Skipped: set ROSTRUM_TEST_DATA to a folder that holds a checkout of τ²-bench, named tau2.')
