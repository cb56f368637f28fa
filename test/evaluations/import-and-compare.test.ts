import { once } from 'node:events'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { type AddressInfo, connect, createServer } from 'node:net'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { gunzipSync, gzipSync } from 'node:zlib'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import type { EvaluationView } from '../../src/api/evaluations/view.ts'
import { runCli, startRostrum, tempFolder, until } from '../support/server.ts'
import { needShared } from '../support/shared.ts'

const IMPORT = '/v1/evaluations/import'
const folder = tempFolder()
let rostrum: Awaited<ReturnType<typeof startRostrum>>
let evaluateKey: string

beforeAll(async () => {
  rostrum = await startRostrum()
  evaluateKey = (await rostrum.call('POST', '/v1/keys', { name: 'ci', scopes: ['evaluate'] })).key
})

afterAll(async () => {
  await rostrum.stop()
  rmSync(folder, { recursive: true })
})

function write(name: string, content: string | Uint8Array): string {
  writeFileSync(join(folder, name), content)
  return join(folder, name)
}

const asLines = (rows: object[]): string => rows.map((row) => JSON.stringify(row)).join('\n')
const cli = (...args: string[]): ReturnType<typeof runCli> =>
  rostrum.cli(args, { env: { ROSTRUM_API_KEY: evaluateKey } })
const importRows = (rows: object[], fields: object = {}): Promise<EvaluationView> =>
  rostrum.call('POST', IMPORT, { suite: 'mine', rows, ...fields })

describe('importing rows', () => {
  test('a file becomes a report with its prompts, with only the scope `evaluate`', async () => {
    const lines = [
      'task,model,passed,costUsd,prompt,answer',
      'a,big,1,0.5,Refund <order> 7,Done',
      'b,big,0,0.25,Hi,',
      'a,small,1,,,',
      'b,small,1,0.1,,',
    ]
    const { code, stdout } = await cli(
      'evaluations',
      'import',
      'support',
      write('rows.csv', lines.join('\n')),
      '--json',
    )
    const evaluation: EvaluationView = JSON.parse(stdout)
    expect(code).toBe(0)
    expect(evaluation).toMatchObject({
      suite: 'support',
      status: 'done',
      progress: { total: 4, finished: 4, errors: 0 },
    })
    expect(evaluation.leaderboard).toMatchObject([
      { model: 'small', mean: 1, costPerRunUsd: null },
      { model: 'big', mean: 0.5, costPerRunUsd: 0.75 },
    ])
    const page = await rostrum.call('GET', evaluation.reportUrl)
    expect(page).toContain('Refund &lt;order&gt; 7')
    expect(page).not.toContain('#failures')
    const [first] = await rostrum.episodes(evaluation.id)
    expect((await rostrum.call('GET', `/v1/episodes/${first.id}`)).messages).toEqual([
      { role: 'user', content: 'Refund <order> 7' },
      { role: 'assistant', content: 'Done' },
    ])
    await rostrum.call('PATCH', `/v1/evaluations/${evaluation.id}`, { share: 'summary' })
    expect(await rostrum.call('GET', evaluation.reportUrl)).not.toContain('Refund')
    expect((await rostrum.request('POST', `/v1/evaluations/${evaluation.id}/extend`, {})).status).toBe(409)
  })

  test('later rows may add models and replace errors, but not verdicts', async () => {
    const failed = { task: 'a', model: 'm', passed: false }
    const { id: evaluation, progress } = await importRows([failed, { task: 'b', model: 'm', passed: null }])
    expect(progress).toEqual({ total: 2, finished: 2, errors: 1 })
    const added = await importRows(
      [failed, { task: 'b', model: 'm', passed: true }, { task: 'a', model: 'n', passed: true }],
      { evaluation },
    )
    expect(added).toMatchObject({ models: ['m', 'n'], progress: { total: 3, finished: 3, errors: 0 } })

    async function refusal(body: object, key: string = rostrum.key): Promise<string> {
      return (await rostrum.request('POST', IMPORT, { suite: 'mine', evaluation, ...body }, { key })).body.error.code
    }
    expect(await refusal({ rows: [{ ...failed, passed: true }] })).toBe('duplicate_row')
    expect(await refusal({ rows: [failed, failed] })).toBe('duplicate_row')
    expect(await refusal({ rows: [failed], suite: 'other' })).toBe('not_imported')
    expect(await refusal({ rows: [failed] }, evaluateKey)).toBe('not_your_evaluation')
    expect(await refusal({ rows: [{ ...failed, repetition: 100_000 }] })).toBe('too_many_episodes')
    expect(await refusal({})).toBe('missing_field')
    expect((await rostrum.call('GET', `/v1/evaluations/${evaluation}`)).leaderboard).toEqual(added.leaderboard)
  })

  test('a batch whose connection is closed is sent again', async () => {
    const rows = [{ task: 'a', model: 'm', passed: true }]
    const { id } = await importRows(rows)
    let connections = 0
    const flaky = createServer((socket) => {
      socket.on('error', () => undefined)
      if (connections++ === 0) socket.once('data', () => socket.destroy())
      else pipeline(socket, connect(Number(new URL(rostrum.url).port), '127.0.0.1'), socket, () => undefined)
    }).listen(0, '127.0.0.1')
    onTestFinished(() => void flaky.close())
    await once(flaky, 'listening')
    const env = { ROSTRUM_URL: `http://127.0.0.1:${(flaky.address() as AddressInfo).port}` }
    const file = write('more.jsonl', asLines([...rows, { task: 'b', model: 'm', passed: false }]))
    const { stdout } = await rostrum.cli(['evaluations', 'import', 'mine', file, '--into', id, '--json'], { env })
    expect(JSON.parse(stdout)).toMatchObject({ id, progress: { finished: 2 } })
  })

  test("rows under a private suite's name are shared as a summary", async () => {
    const quiz = write('quiz.csv', 'question,answer\nWhat is 2 + 2?,4')
    await rostrum.cli(['suites', 'import', 'questions', quiz, '--id', 'secret', '--private'])
    const imported = await importRows([{ task: '1', model: 'm', passed: true, prompt: 'What is 2 + 2?' }], {
      suite: 'secret',
    })
    expect(imported.reportDetail).toBe('summary')
  })

  test('a router learns from the prompts, even when its models were imported one after the other', async () => {
    const [easy, hard] = ['Greet the customer politely', 'Prove the theorem about prime numbers']
    const rowsOf = (model: string, costUsd: number): object[] =>
      Array.from({ length: 80 }, (_, task) => {
        const prompt = `${task % 2 ? easy : hard} ${task}`
        return { task: String(task), model, costUsd, prompt, passed: model === 'large' || task % 2 === 1 }
      })
    const { id: evaluation } = await importRows(rowsOf('small', 0.0001))
    await importRows(rowsOf('large', 0.002).toReversed(), { evaluation })
    for (const [id, rate] of Object.entries({ small: 0.1, large: 2 })) {
      await rostrum.call('POST', '/v1/models', {
        id,
        price: { input: rate, output: rate },
        baseUrl: `${rostrum.url}/unused`,
      })
    }
    await rostrum.call('POST', '/v1/models', { id: 'auto', kind: 'router', models: ['small', 'large'] })
    const job = await rostrum.call('POST', '/v1/models/auto/train', { evaluations: [evaluation] })
    expect((await rostrum.job(job.id)).error).toBeNull()
    const { data } = await rostrum.call('POST', '/v1/route', {
      model: 'auto',
      prompts: [easy, hard],
      preferences: { cost: 0.2 },
    })
    expect(data).toMatchObject([{ model: 'small' }, { model: 'large' }])
  })

  test('the leaderboard of recorded SWE-bench runs equals their means and costs', async (context) => {
    type Recorded = { id: string; group: string; outcomes: Record<string, { correct: boolean; costUsd: number }> }
    const tasks: Recorded[] = ['train', 'dev']
      .map((part) => gunzipSync(readFileSync(needShared(context, `cascades/openhands.${part}.jsonl.gz`))).toString())
      .flatMap((text) => text.trim().split('\n'))
      .map((line) => JSON.parse(line))
      .filter(({ group }) => group === 'swe-bench')
    const rows = tasks.flatMap(({ id, outcomes }) =>
      Object.entries(outcomes).map(([model, { correct, costUsd }]) => ({ task: id, model, passed: correct, costUsd })),
    )
    const { stdout } = await cli('evaluations', 'import', 'swe-bench', write('swe.jsonl', asLines(rows)), '--json')
    const { leaderboard, progress }: EvaluationView = JSON.parse(stdout)
    expect([leaderboard.length, progress.finished]).toEqual([33, rows.length])
    for (const { model, mean, costPerRunUsd } of leaderboard) {
      const own = rows.filter((row) => row.model === model)
      expect(mean).toBeCloseTo(own.filter(({ passed }) => passed).length / own.length, 12)
      expect(costPerRunUsd).toBeCloseTo(
        own.reduce((sum, { costUsd }) => sum + costUsd, 0),
        8,
      )
    }
  })
})

describe('rostrum compare', () => {
  const ids = { base: '', head: '' }
  const exported = (id: string): Promise<string> => rostrum.call('GET', `/v1/evaluations/${id}/episodes?format=jsonl`)
  /** With an address but no key, any request to a server would fail. */
  const offline = (...args: string[]): ReturnType<typeof runCli> =>
    runCli(['compare', ...args], { env: { ROSTRUM_URL: rostrum.url } })

  beforeAll(async () => {
    const rowsOf = (model: string, failures: number, costUsd: number): object[] =>
      Array.from({ length: 20 }, (_, task) => ({ task: `t${task}`, model, passed: task >= failures, costUsd }))
    ids.base = (await importRows(rowsOf('v1', 0, 0.5))).id
    ids.head = (await importRows(rowsOf('v2', 7, 0.25))).id
  })

  test('ids, files and one of each give the same answer, and a drop exits with 1', async () => {
    const expected = await rostrum.call('GET', `/v1/evaluations/${ids.head}/compare?base=${ids.base}`)
    expect(expected.data).toMatchObject([
      { model: 'v2', verdict: 'worse', difference: -0.35, costRatio: 0.5, fixed: [] },
    ])
    const base = write('base.jsonl.gz', gzipSync(await exported(ids.base)))
    const head = write('head.jsonl', `\ufeff${(await exported(ids.head)).replaceAll('\n', '\r\n')}`)
    const out = join(folder, 'comment.md')
    const runs = await Promise.all([
      cli('compare', ids.base, ids.head, '--json', '--subset'),
      cli('compare', base, ids.head, '--json'),
      offline(base, head, '--json', '--out', out),
    ])
    for (const { code, stdout } of runs) expect([code, JSON.parse(stdout)]).toEqual([1, expected])
    expect(readFileSync(out, 'utf8')).toContain('| `v1` → `v2` | 20 | 100.0% | 65.0% | −35.0 |')
  })

  test('an export without provenance is compared, and one of a cancelled evaluation exits with 3', async () => {
    const whole = await rostrum.evaluate({ suite: 'viaggi-long', models: ['baseline/reference'], repetitions: 1 })
    const text = await exported(whole.id)
    const episodes = text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
    const old = write('old.jsonl', asLines(episodes.map(({ evaluation, ...episode }) => episode)))
    const same = await offline(old, write('link.jsonl', await rostrum.call('GET', `${whole.reportUrl}?format=jsonl`)))
    expect([same.code, same.stdout]).toEqual([
      0,
      expect.stringContaining('does not say whether its evaluation finished'),
    ])

    const request = { suite: 'viaggi-long', models: ['baseline/reference'], repetitions: 1000, concurrency: 1 }
    const { id } = await rostrum.call('POST', '/v1/evaluations', request)
    await until(async () => (await rostrum.episodes(id)).length >= episodes.length)
    await rostrum.call('POST', `/v1/evaluations/${id}/cancel`)
    const cut = await offline(old, write('cut.jsonl', await exported(id)))
    expect([cut.code, cut.stdout]).toEqual([3, expect.stringContaining('The head was stopped or cancelled')])
  })

  test('what cannot be compared exits with 2, and says why', async () => {
    const text = await exported(ids.base)
    const good = write('good.jsonl', text)
    const cases: [head: string, message: string][] = [
      ['absent.jsonl', 'There is no file "absent.jsonl"'],
      [write('short.jsonl', text.slice(0, -20)), 'Line 20 is not an exported episode'],
      [write('twice.jsonl', text + text), 'Line 21 repeats an episode'],
      ['ev_absent', 'There is no evaluation "ev_absent"'],
    ]
    const runs = await Promise.all(cases.map(([head]) => cli('compare', good, head)))
    expect(runs).toMatchObject(cases.map(([, message]) => ({ code: 2, stderr: expect.stringContaining(message) })))
  })
})
