// The isolate's memory, and other requests' waits, while a router is trained at the limits.
// usage: npx tsx bench/training.bench.ts [CASE…]

import { setTimeout as sleep } from 'node:timers/promises'
import { seededRandom } from '../src/core/random.ts'
import { type clientOf, until } from '../test/support/server.ts'
import { callTool, say, startStandIn } from '../test/support/stand-in.ts'
import { startInspected } from './heap.ts'
import { timed, verdict } from './verdict.ts'

const ISOLATE_MB = 128
const random = seededRandom(1)

/** A rank below `most`, as often as words of that rank occur in a language. */
const rank = (most: number): number => Math.floor(most ** random())
const words = (count: number): string => Array.from({ length: count }, () => `w${rank(50_000).toString(36)}`).join(' ')

/** The most features for their length: a script without spaces, and few enough texts that a policy keeps every one. */
const DENSE = Array.from({ length: 6 }, () =>
  Array.from({ length: 3900 }, () => String.fromCharCode(0x4e00 + Math.floor(random() * 3000))).join(''),
)

const inToolLoop = (content: string) => [
  { role: 'user', content },
  say('Looking.'),
  { role: 'tool', content: 'Found.' },
]

function table(rows: number, models: string[], conversation: (index: number) => object) {
  const outcome = () => ({ correct: random() < 0.6, costUsd: 2 + rank(9), latencyMs: rank(900) + 0.5 })
  const outcomes = () => Object.fromEntries(models.map((model) => [model, outcome()]))
  return { outcomes: Array.from({ length: rows }, (_, index) => ({ ...conversation(index), outcomes: outcomes() })) }
}

/** Without latencies, so that the table stays under the limit on a body. */
function withAnswers({ outcomes: rows }: ReturnType<typeof table>) {
  for (const outcome of rows.flatMap(({ outcomes }) => Object.values(outcomes))) {
    Object.assign(outcome, {
      latencyMs: undefined,
      answer: String(outcome.correct ? 0 : rank(9)),
      verified: outcome.correct,
    })
  }
  return { outcomes: rows }
}

const DENSE_SUITE = `export default {
  system: 'Look.',
  state: {},
  tools: { look: { description: 'Looks.', parameters: { type: 'object' }, run: () => 'Found.' } },
  tasks: ${JSON.stringify(DENSE)}.map((prompt, index) => ({ id: 't' + index, prompt, solve: () => 'Done.' })),
}`

const CASES = {
  rows: { models: 5, body: (models) => table(60_000, models, () => ({ prompt: words(40) })) },
  models: { models: 64, body: (models) => table(4700, models, () => ({ prompt: words(400) })) },
  dense: { models: 2, body: (models) => table(2700, models, (index) => ({ messages: inToolLoop(DENSE[index % 6]) })) },
  choice: {
    models: 5,
    body: (models) => ({ kind: 'auto', ...withAnswers(table(60_000, models, (id) => ({ id, prompt: words(20) }))) }),
  },
  rollouts: { models: 2, body: () => ({ suite: 'dense', budgetUsd: 1000, groups: 512 }) },
}

async function longestWait(rostrum: ReturnType<typeof clientOf>, hasEnded: () => boolean): Promise<number> {
  let longest = 0
  while (!hasEnded()) {
    const { ms } = await timed(() => rostrum.call('GET', '/health'))
    longest = Math.max(longest, ms)
    await sleep(50)
  }
  return longest
}

async function measure(name: string): Promise<void> {
  const models = Array.from({ length: CASES[name].models }, (_, index) => `m${index}`)
  const body = JSON.stringify(CASES[name].body(models))
  const standIn = await startStandIn(({ messages }) => (messages.length < 20 ? callTool('look', {}) : say('Done.')), {
    record: false,
  })
  const { rostrum, heapMb, liveMb } = await startInspected()
  try {
    for (const id of models)
      await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url, price: { input: 1, output: 1 } })
    await rostrum.call('POST', '/v1/models', { id: 'auto', kind: 'router', models })
    await rostrum.call('POST', '/v1/suites', { id: 'dense', source: DENSE_SUITE })
    // It is collected twice a second, so this holds little garbage. Locally nothing else would make it collect early.
    let peak = 0
    let ended = false
    async function ending(id: string) {
      const job = await rostrum.call('GET', `/v1/jobs/${id}`)
      return job.status !== 'running' && job
    }
    const upload = timed(() => rostrum.call('POST', '/v1/models/auto/train', body))
    const waiting = longestWait(rostrum, () => ended)
    const training = upload
      .then(({ value }) => until(() => ending(value.id), 600_000))
      .finally(() => {
        ended = true
      })
    while (!ended) {
      peak = Math.max(peak, await heapMb(), await liveMb())
      await Promise.race([training, sleep(500)])
    }
    const { error, result } = await training
    if (error) throw new Error(error)
    const figure = `${Math.round(peak)} MB. ${result.warnings.join(' ')}`
    verdict(`highest heap seen, ${name}`, figure.trim(), `under ${ISOLATE_MB} MB`, peak < ISOLATE_MB)
    const [waitMs, { ms }] = await Promise.all([waiting, upload])
    // Live training uploads no table, so there is no time to compare the wait with.
    if (name === 'rollouts') return
    const share = `${(waitMs / ms).toFixed(2)} (${Math.round(waitMs)} of ${Math.round(ms)} ms)`
    verdict(`another request's longest wait over the upload's time, ${name}`, share, 'under 0.5', waitMs < ms / 2)
  } finally {
    standIn.close()
    await rostrum.stop()
  }
}

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CASES)) await measure(name)
