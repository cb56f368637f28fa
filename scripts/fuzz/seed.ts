import { library } from '../../test/suites/modules.ts'
import { inventedFiles, TASKS } from '../../test/support/tau2-checkout.ts'

const SOURCE = library()
const RECORDING = { id: 'recorded', model: 'scripted', task: TASKS.retail[0], messages: [], termination: 'user_stop' }

/** Stores one of each thing under names that end in `tag`, and returns their ids by the path that they follow. */
export async function seed(rostrum, standInUrl: string, tag: string): Promise<Record<string, string[]>> {
  const post = async (path: string, body: object): Promise<string> => (await rostrum.call('POST', path, body)).id
  const endpoint = { baseUrl: standInUrl, price: { input: 1, output: 2 } }
  const models = [
    await post('/v1/models', { id: `small-${tag}`, ...endpoint }),
    await post('/v1/models', { id: `large-${tag}`, ...endpoint }),
  ]
  const router = await post('/v1/models', { id: `router-${tag}`, kind: 'router', models })
  const conducted = { id: `conducted-${tag}`, kind: 'orchestrator', conductor: models[0], models }
  const questions = ['1', '2', '3'].map((answer) => ({ question: `What is ${answer} times 1?`, answer }))
  const suites = [
    await post('/v1/suites', { id: `library-${tag}`, source: SOURCE }),
    await post('/v1/suites', { id: `quiz-${tag}`, questions }),
  ]
  await post('/v1/suites/tau2', { domain: 'retail', files: inventedFiles('retail') })
  const evaluation = await rostrum.evaluate({ suite: suites[1], models })
  const job = await post(`/v1/models/${router}/train`, { evaluations: [evaluation.id] })
  await rostrum.job(job)
  const [episode] = await rostrum.episodes(evaluation.id)
  const stepped = await post('/v1/episodes', { suite: suites[0], task: 'lend-emma' })
  return {
    models: [...models, router, await post('/v1/models', conducted)],
    routers: [router],
    devices: [await post('/v1/models', { id: `device-${tag}`, kind: 'device' })],
    suites,
    benchmarks: ['tau2-retail'],
    recordings: [JSON.stringify(RECORDING)],
    evaluations: [evaluation.id],
    episodes: [episode.id, stepped],
    jobs: [job],
    keys: [await post('/v1/keys', { name: tag, scopes: ['read'] })],
    tools: ['local_search', await post('/v1/tools', { id: `web-${tag}`, kind: 'searxng', url: standInUrl })],
    documents: [await post('/v1/documents', { text: `The ${tag} desk opens at nine.` })],
    r: [evaluation.reportUrl.split('/').at(-1)],
    openenv: [(await rostrum.call('POST', '/v1/openenv', { suite: suites[0] })).url.split('/').at(-1)],
    tasks: ['lend-emma', '1'],
    sources: [SOURCE],
  }
}
