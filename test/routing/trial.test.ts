import { beforeAll, expect, test } from 'vitest'
import { launchBrowser, layoutFaults, needBrowser, openPage, seriousFindings } from '../support/browser.ts'
import { delta, refuse, useScriptedServer } from '../support/scripted.ts'
import { until } from '../support/server.ts'
import { say } from '../support/stand-in.ts'

const stage = useScriptedServer({ input: 10, output: 10 })
const reply = () => ({ message: say('Done.'), usage: { prompt_tokens: 100, completion_tokens: 100 } })
let app: { id: string; key: string }

const user = (content) => ({ role: 'user', content })
const range = (length, prefix) => Array.from({ length }, (_, index) => `${prefix} ${index}`)
/** Training takes prompts that differ only in a number for one task. */
const distinctPrompts = (length, topic) =>
  Array.from(
    { length },
    (_, index) =>
      `${topic} ${[3, 5, 7, 11].map((base) => ((index + 9) * base * 7919).toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit]))}`,
  )
const start = (id, fields = {}) =>
  stage.rostrum.call('POST', '/v1/models', {
    id,
    kind: 'trial',
    control: 'large',
    candidate: 'small',
    share: 0.5,
    ...fields,
  })
const trialOf = async (id) => (await stage.rostrum.call('GET', `/v1/models/${id}`)).trial
const setShare = (id, share) => stage.rostrum.request('PATCH', `/v1/models/${id}`, { share })
const act = (id, action, body = {}) => stage.rostrum.request('POST', `/v1/models/${id}/trial/${action}`, body)
const report = (outcomes) => stage.rostrum.call('POST', '/v1/outcomes', outcomes, { key: app.key })
const ask = (model, name, fields = {}) =>
  stage.chat(
    model,
    { messages: [user(name)], ...fields },
    { key: app.key, headers: { 'x-rostrum-episode': `${model} ${name}` } },
  )

/** The model that answers each of these episodes' next request. */
async function answerers(model, names) {
  const answers = []
  for (let from = 0; from < names.length; from += 50) {
    answers.push(...(await Promise.all(names.slice(from, from + 50).map((name) => ask(model, name)))))
  }
  return answers.map(({ body }) => body.model)
}

async function play(model, names, passes) {
  const by = await answerers(model, names)
  await report(names.map((name, index) => ({ episode: `${model} ${name}`, passed: passes(by[index], name) })))
  return by
}

beforeAll(async () => {
  await stage.scripted('large', reply)
  for (const id of ['small', 'tiny']) await stage.scripted(id, reply, { price: { input: 1, output: 1 } })
  app = await stage.rostrum.call('POST', '/v1/keys', { name: 'app', scopes: ['chat'], record: true })
})

test('an episode keeps its arm through changes of the share and a crash, which loses no outcome', async () => {
  await start('sticky')
  const names = range(60, 'job')
  const first = await play('sticky', names, (_, name) => name.endsWith('0'))
  expect(new Set(first)).toEqual(new Set(['small', 'large']))
  await setShare('sticky', 0.9)
  const late = range(30, 'late')
  const second = await answerers('sticky', late)
  await report({ episode: 'sticky late 0', passed: true })
  await setShare('sticky', 0.1)
  let isHeld = false
  stage.scripts.set('held', () => new Promise(() => (isHeld = true)))
  await stage.rostrum.call('POST', '/v1/models', {
    id: 'held',
    baseUrl: stage.standIn.url,
    price: { input: 1, output: 1 },
  })
  const headers = { 'x-rostrum-episode': 'sticky job 1' }
  const lost = stage.chat('held', {}, { key: app.key, headers }).catch(() => undefined)
  await until(() => isHeld)
  await stage.rostrum.kill()
  await lost
  await stage.rostrum.start()

  for (const share of [0.1, 1, 0]) {
    await setShare('sticky', share)
    expect(await answerers('sticky', [...names, ...late])).toEqual([...first, ...second])
  }
  expect(await stage.rostrum.all('/v1/episodes?model=sticky&status=passed')).toHaveLength(7)
  const [control, candidate] = (await trialOf('sticky')).arms
  expect([control.episodes + candidate.episodes, control.graded + candidate.graded]).toEqual([90, 61])
  // The call that the crash lost has no cost, so its episode is left out of the means.
  expect(control.unmeasured + candidate.unmeasured).toBe(1)
  expect([control.costPerEpisodeUsd, candidate.costPerEpisodeUsd]).toEqual([0.008, 0.0008])

  await act('sticky', 'stop', { now: true })
  expect(new Set(await answerers('sticky', names))).toEqual(new Set(['large']))
})

test('an unnamed conversation stays in one arm, and counts once in the test however many requests it has', async () => {
  await start('unnamed')
  const send = async (messages) => (await stage.chat('unnamed', { messages }, { key: app.key })).body
  const openings = range(20, 'question').map(user)
  const first = await Promise.all(openings.map((opening) => send([opening])))
  await setShare('unnamed', 0.2)
  const second = await Promise.all(openings.map((opening) => send([opening, say('Done.'), user('More.')])))
  expect(second.map(({ model }) => model)).toEqual(first.map(({ model }) => model))
  expect((await stage.rostrum.all('/v1/episodes?model=unnamed')).map(({ turns }) => turns)).toEqual(Array(40).fill(1))

  const [inCandidate, inControl] = ['small', 'large'].map(
    (id) => openings[first.findIndex(({ model }) => model === id)],
  )
  const again = (opening) => Promise.all(range(60, 'turn').map((text) => send([opening, say('Done.'), user(text)])))
  const repeated = [...(await again(inCandidate)), ...(await again(inControl))]
  await report(repeated.map(({ id, model }) => ({ request: id, passed: model === 'large' })))
  expect(await trialOf('unnamed')).toMatchObject({
    verdict: 'undecided',
    difference: -1,
    arms: [{ graded: 60 }, { graded: 60 }],
  })

  await act('unnamed', 'stop')
  expect((await send([inCandidate])).model).toBe('large')
})

test('unnamed conversations are costed whole, so a cheap model that takes many turns is no saving', async () => {
  await start('chatty')
  const send = async (messages) => (await stage.chat('chatty', { messages }, { key: app.key })).body
  const converse = async (opening) => {
    const { model, id } = await send([opening])
    if (model === 'small') await Promise.all(range(11, 'turn').map((text) => send([opening, say('Done.'), user(text)])))
    await report({ request: id, passed: true })
    return model
  }
  const cheap = (await Promise.all(distinctPrompts(20, 'chat').map(user).map(converse))).filter(
    (model) => model === 'small',
  )
  expect((await trialOf('chatty')).savedUsd).toBeCloseTo(cheap.length * (0.002 - 12 * 0.0002), 9)

  await stage.rostrum.call('POST', '/v1/models', { id: 'by-chat', kind: 'router', models: ['large', 'small'] })
  const { id } = await stage.rostrum.call('POST', '/v1/models/by-chat/train', {
    live: { since: (await trialOf('chatty')).startedAt },
  })
  const { models } = (await stage.rostrum.job(id)).result.heldOut
  expect(models.map(({ costUsd }) => costUsd)).toEqual([0.002, 0.0024])
})

test('the control of a named episode gets its conversation as it would without a trial', async () => {
  await start('plain', { share: 0 })
  const messages = [user('Hi'), { ...say('Hello.'), reasoning_content: 'A greeting.' }, user('Go on.')]
  await ask('plain', 'job', { messages })
  expect(stage.standIn.exchanges.at(-1).body.messages).toEqual(messages)
})

test('a request whose constraints rule the candidate out joins neither arm', async () => {
  await stage.scripted('home', reply, { local: true })
  await start('private', { control: 'home' })
  const answers = await Promise.all(
    range(20, 'job').map((name) => ask('private', name, { constraints: { localOnly: true } })),
  )
  expect(new Set(answers.map(({ body }) => body.model))).toEqual(new Set(['home']))
  expect((await trialOf('private')).arms).toMatchObject([{ episodes: 0 }, { episodes: 0, errors: 0 }])
})

test('episodes from before a trial keep their models and take no part, and an ended trial keeps its verdict', async () => {
  await stage.scripted('moving', reply)
  const direct = range(20, 'direct')
  await Promise.all(direct.map((name) => ask('next', name, { model: 'large' })))
  await start('next', { candidate: 'moving', within: 0.5 })
  const names = range(100, 'job')
  const first = await play('next', names, () => true)
  await stage.rostrum.call('PATCH', '/v1/models/moving', { params: { temperature: 1 } })
  const { reportUrl } = (await act('next', 'stop')).body.trial
  await act('next', 'start', { candidate: 'tiny', share: 0.9 })
  expect(await answerers('next', [...names, ...direct])).toEqual([...first, ...direct.map(() => 'large')])
  expect((await trialOf('next')).arms).toMatchObject([{ episodes: 0 }, { episodes: 0 }])
  expect((await stage.rostrum.request('GET', reportUrl)).body).toContain('moving changed during the trial')
})

test('a candidate that is shown to be worse is stopped by the outcome that shows it, and stays stopped', async () => {
  await start('weak')
  const names = range(100, 'job')
  const first = await play('weak', names, (model) => model === 'large')
  expect(new Set(await answerers('weak', range(30, 'new')))).toEqual(new Set(['large']))
  expect(await answerers('weak', names)).toEqual(first)
  await report(names.map((name) => ({ episode: `weak ${name}`, passed: true })))
  expect(await stage.rostrum.call('GET', '/v1/models/weak')).toMatchObject({
    share: 0,
    trial: { verdict: 'worse', status: 'stopped' },
  })
  for (const refused of [await setShare('weak', 0.5), await act('weak', 'promote', { force: true })]) {
    expect(refused.body.error.code).toBe('candidate_worse')
  }
  const before = await trialOf('weak')
  const { body } = await act('weak', 'start', { share: 0.3 })
  expect(body).toMatchObject({ share: 0.3, trial: { verdict: 'undecided', arms: [{ episodes: 0 }, { episodes: 0 }] } })
  expect((await stage.rostrum.request('GET', before.reportUrl)).body).toContain('ended on')
})

test("a candidate's error falls back and counts against it, unless the control fails too", async () => {
  const refuseBad = (body, { response }) =>
    body.messages[0].content === 'bad' ? refuse(response, 400, { message: 'No.' }) : reply()
  await stage.scripted('picky', refuseBad)
  await stage.scripted('broken', ({ messages, stream }, { response }) => {
    if (!stream || messages[0].content !== 'cut') return refuse(response, 400, { message: 'No.' })
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .write(delta({ content: 'I was' }), () => setTimeout(() => response.destroy(), 200))
  })
  await start('flaky', { control: 'picky', candidate: 'broken', share: 1 })
  const rescued = await ask('flaky', 'fine')
  expect([rescued.body.model, rescued.headers.get('x-rostrum-decision')]).toEqual([
    'picky',
    expect.stringContaining('Fell back'),
  ])
  expect((await ask('flaky', 'bad')).status).toBe(400)
  expect((await ask('flaky', 'cut', { stream: true })).body).toContain('"error"')
  await report({ episode: 'flaky fine', passed: true })
  expect((await trialOf('flaky')).arms[1]).toMatchObject({ episodes: 3, graded: 2, errors: 2, missing: 1, passRate: 0 })
})

test("a safe candidate is promoted and rolled back under one name, and its saving is the ledger's", async () => {
  const cli = async (...words) => stage.rostrum.cli(['trial', ...words])
  await cli('start', 'support', '--control', 'large', '--candidate', 'small', '--share', '0.5', '--within', '0.2')
  expect((await act('support', 'promote')).body.error.code).toBe('trial_undecided')
  expect((await act('support', 'start')).body.error.code).toBe('trial_running')
  const names = range(150, 'job')
  await play('support', names, () => true)

  const calls = (await stage.rostrum.all(`/v1/calls?key=${app.id}`)).filter((call) => call.requestedModel === 'support')
  const [dear, cheap] = ['large', 'small'].map((id) =>
    calls.filter(({ model }) => model === id).map(({ costUsd }) => costUsd),
  )
  const mean = (costs) => costs.reduce((sum, cost) => sum + cost) / costs.length
  const trial = await trialOf('support')
  expect(trial).toMatchObject({
    verdict: 'safe',
    arms: [
      { model: 'large', episodes: dear.length },
      { episodes: cheap.length, passRate: 1 },
    ],
  })
  expect(trial.savedUsd).toBeCloseTo(cheap.length * (mean(dear) - mean(cheap)), 9)
  expect(await stage.rostrum.call('GET', '/v1/models/support', undefined, app)).not.toHaveProperty('trial')

  await stage.rostrum.call('PATCH', '/v1/models/small', { params: { temperature: 1 } })
  expect(await trialOf('support')).toMatchObject({
    verdict: 'undecided',
    summary: { verdict: expect.stringContaining('small changed') },
  })
  await stage.rostrum.call('PATCH', '/v1/models/small', { params: null })

  expect((await cli('promote', 'support')).stdout).toContain('gives all new episodes to small')
  expect(new Set(await answerers('support', range(20, 'promoted')))).toEqual(new Set(['small']))
  expect((await trialOf('support')).savedUsd).toBeCloseTo((cheap.length + 20) * (mean(dear) - mean(cheap)), 9)
  expect((await cli('stop', 'support')).stdout).toContain('gives all new episodes to large')
  expect(new Set(await answerers('support', range(20, 'back')))).toEqual(new Set(['large']))
})

test("a trial's report shows sums alone, is accessible, and its link can be replaced", async (context) => {
  const { reportUrl } = await trialOf('support')
  const { body } = await stage.rostrum.request('GET', reportUrl, undefined, { key: null })
  expect(body).toMatch(/is safe: it is within 20 points.*has saved \$0\.\d+/s)
  expect(body).not.toMatch(/job \d|Done\./)
  expect((await stage.rostrum.request('GET', `${reportUrl}?format=csv`)).status).toBe(400)
  expect((await stage.rostrum.request('GET', `${reportUrl}?episode=x`)).status).toBe(404)
  const replaced = (await act('support', 'link')).body.trial.reportUrl
  expect((await stage.rostrum.request('GET', reportUrl)).status).toBe(404)

  needBrowser(context)
  const browser = await launchBrowser()
  context.onTestFinished(() => browser.close())
  const { page, errors } = await openPage(browser, replaced, { viewport: { width: 375, height: 700 } })
  expect(await page.locator('figure').count()).toBe(3)
  expect([errors, await seriousFindings(page), await layoutFaults(page)]).toEqual([[], [], []])
})

test('the next trial after a promotion has the promoted model as its control', async () => {
  await act('support', 'promote')
  expect((await act('support', 'start', { candidate: 'missing' })).status).toBe(404)
  expect((await trialOf('support')).status).toBe('promoted')
  const { body } = await act('support', 'start', { candidate: 'tiny' })
  expect(body).toMatchObject({ control: 'small', candidate: 'tiny', share: 0.1, within: 0.2 })
  await stage.rostrum.call('DELETE', '/v1/models/support')
  expect((await stage.rostrum.request('GET', body.trial.reportUrl)).status).toBe(404)
})

test('a trial inside a trial assigns only the episodes that reach it, and neither may contain itself', async () => {
  await start('inner', { control: 'small', candidate: 'tiny' })
  await start('outer', { candidate: 'inner' })
  const names = range(60, 'job')
  const first = await answerers('outer', names)
  for (const id of ['outer', 'inner']) await setShare(id, 0.6)
  expect(await answerers('outer', names)).toEqual(first)
  const counts = ['small', 'tiny'].map((id) => first.filter((model) => model === id).length)
  expect((await trialOf('inner')).arms.map(({ episodes }) => episodes)).toEqual(counts)
  expect((await stage.rostrum.request('PATCH', '/v1/models/inner', { candidate: 'outer' })).body.error.code).toBe(
    'model_cycle',
  )
})

test("a router learns from a trial's episodes, each weighed by the chance of its arm", async () => {
  for (const id of ['dear', 'cheap'])
    await stage.scripted(id, reply, { price: { input: id === 'dear' ? 10 : 1, output: 1 } })
  await stage.rostrum.call('POST', '/v1/models', { id: 'learnt', kind: 'router', models: ['dear', 'cheap'] })
  const train = (body = {}) =>
    stage.rostrum.request('POST', '/v1/models/learnt/train', { live: { key: 'app' }, ...body })
  expect((await train()).body.error.message).toContain('No trial has compared')

  // The cheap model passes only lookups, and had its large share while there were only those.
  await start('teacher', { control: 'dear', candidate: 'cheap', share: 0.8, within: 0.5 })
  const passes = (model, name) => model === 'dear' || name.startsWith('lookup')
  await play('teacher', distinctPrompts(250, 'lookup'), passes)
  await setShare('teacher', 0.2)
  await answerers('teacher', ['ungraded'])
  await play('teacher', distinctPrompts(250, 'dispute'), passes)

  const { result } = await stage.rostrum.job((await train()).body.id)
  expect(result.source).toBe('live')
  // Unweighted, its score would be 80%.
  expect(result.singles.find(({ model }) => model === 'cheap').score).toBeGreaterThan(0.32)
  expect(result.singles.find(({ model }) => model === 'cheap').score).toBeLessThan(0.68)
  const route = { model: 'learnt', prompts: ['lookup abc', 'dispute abc'], preferences: { outcome: 1, cost: 0.3 } }
  expect((await stage.rostrum.call('POST', '/v1/route', route)).data.map(({ model }) => model)).toEqual([
    'cheap',
    'dear',
  ])
  expect((await train({ kind: 'cascade' })).body.error.message).toContain('a cascade needs')
})
