// A real model on questions that only the uploaded documents can answer: as a conductor, and alone.
// usage: npx tsx scripts/real-model/conductor.ts [MODEL]
import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { startRostrum } from '../../test/support/server.ts'
import { startRealModel } from './model.ts'

const HANDBOOK = resolve(import.meta.dirname, '../../examples/handbook')

const model = await startRealModel(process.argv[2])
const rostrum = await startRostrum()

async function run(title: string, settings: object): Promise<void> {
  // At temperature 0 a second repetition would only repeat the first.
  const evaluation = { suite: 'handbook', repetitions: 1, concurrency: 1, ...settings }
  const { id } = await rostrum.call('POST', '/v1/evaluations', evaluation)
  while ((await rostrum.call('GET', `/v1/evaluations/${id}`)).status === 'running') await sleep(5000)
  const episodes = await rostrum.episodes(id)
  console.log(
    `\n# ${title}: ${episodes.filter(({ status }) => status === 'passed').length} of ${episodes.length} passed`,
  )
  for (const episode of episodes) {
    const { messages, decisions } = await rostrum.call('GET', `/v1/episodes/${episode.id}`)
    console.log(`${episode.task} ${episode.status}: ${JSON.stringify(messages.at(-1).content)}`)
    for (const { reason } of decisions) console.log(`    ${JSON.stringify(reason.slice(0, 200))}`)
    if (episode.status === 'error') console.log(`    ${episode.diagnosis.text}`)
  }
}

try {
  const questions = readFileSync(`${HANDBOOK}/questions.jsonl`, 'utf8').trim().split('\n')
  await rostrum.call('POST', '/v1/suites', { id: 'handbook', questions: questions.map((line) => JSON.parse(line)) })
  console.log((await rostrum.cli(['documents', 'add', `${HANDBOOK}/documents.jsonl`])).stdout)
  const params = { temperature: 0, max_tokens: 48 }
  await rostrum.call('POST', '/v1/models', { id: model.name, baseUrl: model.url, local: true, params })
  const conductor = { kind: 'orchestrator', conductor: model.name, tools: ['local_search'], maxTurns: 3 }
  await rostrum.call('POST', '/v1/models', { id: 'conducted', ...conductor })

  await run('as a conductor', { models: ['conducted'] })
  await run('alone', { models: [model.name] })
} finally {
  await rostrum.stop()
  model.stop()
}
