// `rostrum eval --run`, with real programs.
import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { join, resolve } from 'node:path'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { readTaskFile } from '../../src/cli/files/tasks.ts'
import { speaking, weatherScript } from '../support/protocols.ts'
import { useScriptedServer } from '../support/scripted.ts'
import { runCli, startCli, tempFolder, until } from '../support/server.ts'
import { missing } from '../support/shared.ts'
import { supportScript } from '../support/support-script.ts'

const stage = useScriptedServer({ input: 2, output: 10 })
const ROOT = resolve(import.meta.dirname, '../..')
const folder = tempFolder()
afterAll(() => rmSync(folder, { recursive: true, force: true }))
beforeAll(() => stage.scripted('weather', speaking(weatherScript)))

function file(name, text) {
  writeFileSync(join(folder, name), text)
  return join(folder, name)
}

const CALL = `curl -fsS "$OPENAI_BASE_URL/chat/completions" -H "authorization: Bearer $OPENAI_API_KEY" -o /dev/null -d '{"model": "x", "messages": [{"role": "user", "content": "Hi"}]}'`
const flags = (command, tasks, ...more) => [
  'eval',
  '--run',
  command,
  '--tasks',
  tasks,
  '--model',
  'weather',
  '--repetitions',
  '1',
  '--json',
  ...more,
]

async function evaluate(args, options = {}) {
  const { code, stdout, stderr } = await stage.rostrum.cli(args, { cwd: folder, ...options })
  expect(stdout, stderr).not.toBe('')
  const evaluation = JSON.parse(stdout)
  const episodes = await stage.rostrum.episodes(evaluation.id)
  return {
    code,
    evaluation,
    episodes: await Promise.all(episodes.map(({ id }) => stage.rostrum.call('GET', `/v1/episodes/${id}`))),
  }
}

/** A process that has ended stays in the table until its parent collects it. */
const isAlive = (pid) => existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))

test('one command gives the report of the example, on the OpenAI Agents SDK with pytest', async (context) => {
  const python = process.env.ROSTRUM_TEST_PYTHON ?? 'python3'
  if (spawnSync(python, ['-m', 'pip', 'show', '-q', 'openai-agents', 'pytest']).status !== 0)
    missing(context, 'needs Python with openai-agents and pytest')
  await stage.scripted('careless', speaking(supportScript({ isCareless: true })))
  const command = `${python} -B -m pytest -q -p no:cacheprovider "$ROSTRUM_TASK"`
  const chosen = ['test_cancels_a_pending_order', 'test_keeps_a_shipped_order'].map((name) => `test_agent.py::${name}`)
  const args = [
    'eval',
    '--run',
    command,
    '--tasks',
    'tests.txt',
    '--task',
    ...chosen,
    '--model',
    'careless',
    '--repetitions',
    '1',
    '--budget',
    '5',
    '--json',
  ]
  const { evaluation, episodes } = await evaluate(args, { cwd: join(ROOT, 'examples/support-agent') })
  expect(episodes).toMatchObject([
    { status: 'passed', turns: 3, messages: { length: 7 } },
    {
      status: 'failed',
      diagnosis: { kind: 'test_failed', text: expect.stringContaining("{'A200': 'cancelled'} == {}") },
    },
  ])
  const page = await stage.rostrum.call('GET', `${evaluation.reportUrl}?episode=${episodes[1].id}`)
  expect(await stage.rostrum.call('GET', evaluation.reportUrl)).toContain(
    'rostrum eval --run COMMAND --tasks FILE --id tests',
  )
  expect(page).toMatch(/Please cancel order A200.*cancel_order.*The end of the program’s output.*1 failed/s)
})

test("an agent on Anthropic's SDK is graded on what it prints, on a server that the command starts", async () => {
  const agent = file(
    'agent.mjs',
    `import Anthropic from '${ROOT}/node_modules/@anthropic-ai/sdk/index.mjs'
     import { json } from 'node:stream/consumers'
     const { prompt } = await json(process.stdin)
     const weather = { name: 'weather', input_schema: { type: 'object' }, parse: (input) => input, run: ({ city }) => 'sunny in ' + city }
     const messages = [{ role: 'user', content: prompt }]
     const { content } = await new Anthropic().beta.messages.toolRunner({ model: 'claude-x', max_tokens: 100, messages, tools: [weather] })
     console.log('Answer: ' + content.at(-1).text.match(/in (\\S+)\\.$/)[1])`,
  )
  const tasks = file('cities.csv', 'question,answer\nWhich is last?,Forlì\nWhich is first?,Roma\n')
  const env = { ROSTRUM_DATA: join(folder, 'data') }
  await runCli(['models', 'add', 'weather', '--base-url', stage.standIn.url], { env })
  const { code, stdout, stderr } = await runCli(flags(`node ${agent}`, tasks), { env })
  expect(code, stderr).toBe(0)
  expect(JSON.parse(stdout)).toMatchObject({
    suite: 'cities',
    tasks: [{ passRate: 1 }, { passRate: 0 }],
    progress: { errors: 0 },
  })
})

test("the program gets its task as data, and neither Rostrum's key nor the answer, and its secrets stay out of the report", async () => {
  const id = '$(touch owned); `touch owned` "x"'
  const tasks = file(
    'odd.jsonl',
    JSON.stringify({
      id,
      prompt: 'Say it.',
      answer: 'ZEBRA',
      solution: 'So ZEBRA.',
      gold: 'ZEBRA',
      label: 'ZEBRA',
      seats: 2,
    }),
  )
  const command = `${CALL}; cat > input.json; env > env.txt; echo "$ROSTRUM_TASK $SHOP_TOKEN $OPENAI_API_KEY $DB $(cat key)"; exit 1`
  file('key', stage.rostrum.key)
  const env = {
    SHOP_TOKEN: 'shop-secret-1',
    PROXY: `Bearer ${stage.rostrum.key}`,
    DB: 'pg://me:pw@db',
    ANTHROPIC_AUTH_TOKEN: 'other',
  }
  const { episodes } = await evaluate(flags(command, tasks), { env })
  expect(JSON.parse(readFileSync(join(folder, 'input.json'), 'utf8'))).toEqual({ id, prompt: 'Say it.', seats: 2 })
  expect(readFileSync(join(folder, 'env.txt'), 'utf8')).not.toMatch(
    new RegExp(`${stage.rostrum.key}|ZEBRA|ANTHROPIC_AUTH_TOKEN`),
  )
  expect([episodes[0].output, existsSync(join(folder, 'owned'))]).toEqual([
    `${id} [secret] [secret] pg://me:[secret]@db [secret]\n`,
    false,
  ])
})

test('a timeout is a failure, and ends the whole process group', async () => {
  const command = `${CALL}; (trap '' TERM; sleep 100) & echo $! > slow.pid; wait`
  const { episodes } = await evaluate(flags(command, file('one.txt', 'a\n'), '--timeout', '2'))
  expect(episodes).toMatchObject([{ status: 'failed', diagnosis: { kind: 'timeout' } }])
  expect(isAlive(readFileSync(join(folder, 'slow.pid'), 'utf8').trim())).toBe(false)
})

test('Ctrl-C ends the programs and their children and grades none, and `extend` needs the command again', async () => {
  const env = { ROSTRUM_URL: stage.rostrum.url, ROSTRUM_API_KEY: stage.rostrum.key }
  const command = `${CALL}; sleep 100 & echo $! >> pids; wait`
  const running = startCli(flags(command, file('two.txt', 'a\nb\n')), { env, cwd: folder })
  const pids = await until(
    () =>
      existsSync(join(folder, 'pids')) && /^(\d+)\n(\d+)\n/.exec(readFileSync(join(folder, 'pids'), 'utf8'))?.slice(1),
  )
  running.child.kill('SIGINT')
  const { code, stdout } = await running.done
  const { id, ...evaluation } = JSON.parse(stdout)
  expect([code, evaluation, pids.map(isAlive)]).toMatchObject([
    130,
    { status: 'cancelled', progress: { finished: 0 } },
    [false, false],
  ])

  expect((await stage.rostrum.cli(['extend', id])).stderr).toContain('was run with --run. Give that command again')
  const extended = await evaluate(['extend', id, '--run', CALL, '--json'])
  expect((await stage.rostrum.cli(['extend', id, '--run', 'other', '--repetitions', '2'])).stderr).toContain(
    '--same-program',
  )
  expect(extended.episodes).toMatchObject([{ status: 'passed' }, { status: 'passed' }])
  expect(await stage.rostrum.all(`/v1/calls?evaluation=${id}`)).toHaveLength(2)
})

test('programs end when their runner is killed', async () => {
  const env = { ROSTRUM_URL: stage.rostrum.url, ROSTRUM_API_KEY: stage.rostrum.key }
  const running = startCli(flags('sleep 100 & echo $! > orphan; wait', file('one.txt', 'a\n')), { env, cwd: folder })
  const pid = await until(
    () => existsSync(join(folder, 'orphan')) && readFileSync(join(folder, 'orphan'), 'utf8').trim(),
  )
  expect(isAlive(pid)).toBe(true)
  running.child.kill('SIGKILL')
  await until(() => !isAlive(pid), 10_000)
})

test('a run that fails while the server is out of reach is run again', async () => {
  const sockets = new Set()
  let isDown = false
  const relay = createServer((socket) => {
    if (isDown) return socket.destroy()
    const upstream = connect(Number(new URL(stage.rostrum.url).port), '127.0.0.1')
    for (const end of [socket, upstream]) sockets.add(end.on('error', () => undefined))
    socket.pipe(upstream).pipe(socket)
  })
  await once(relay.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void relay.close())
  const command = `touch begun; until test -e down; do sleep 0.05; done; ${CALL} || { touch refused; exit 1; }`
  const env = { ROSTRUM_URL: `http://127.0.0.1:${relay.address().port}` }
  const evaluated = evaluate(flags(command, file('one.txt', 'a\n')), { env })
  await until(() => existsSync(join(folder, 'begun')))
  isDown = true
  for (const socket of sockets) socket.destroy()
  file('down', '')
  await until(() => existsSync(join(folder, 'refused')))
  isDown = false
  expect((await evaluated).episodes).toMatchObject([{ status: 'passed' }])
})

test('a module is evaluated from its file with the evaluate scope, and the registered suite stays', async () => {
  const source = readFileSync(join(ROOT, 'examples/library.js'), 'utf8')
  await stage.rostrum.cli(['suites', 'add', file('library.js', source)])
  const before = await stage.rostrum.call('GET', '/v1/suites/library')
  const { key } = await stage.rostrum.call('POST', '/v1/keys', { name: 'ci', scopes: ['evaluate'] })
  file('library.js', `${source}\nexport const changed = true\n`)
  const { evaluation } = await evaluate(['eval', './library.js', '--model', 'baseline/reference', '--json'], {
    env: { ROSTRUM_API_KEY: key },
  })
  expect(evaluation).toMatchObject({ suite: 'library', leaderboard: [{ mean: 1 }] })
  expect(evaluation.suiteVersion).not.toBe(before.version)
  expect(await stage.rostrum.call('GET', '/v1/suites/library')).toEqual(before)
})

describe('a file of tasks', () => {
  const pytestIds = ['t.py::test_a[1,2]', 't.py::test_b']
  test.each([
    ['list.txt', '\ufeff# mine\r\n t.py::test_a[1,2] \r\n\r\nt.py::test_b', pytestIds.map((id) => ({ id }))],
    [
      'collected.txt',
      `${pytestIds.join('\n')}\n\n=== warnings summary ===\nold\n\n2 tests collected in 0.01s\n`,
      pytestIds.map((id) => ({ id })),
    ],
    ['ids.json', '["a", "b"]', [{ id: 'a' }, { id: 'b' }]],
    ['ids.csv', 'id\n007\n"a,b"\n', [{ id: '007' }, { id: 'a,b' }]],
    ['fields.csv', 'Tickets\n\nid;zone\n1;text\n', [{ id: '1', fields: { zone: 'text' } }]],
    [
      'typed.jsonl',
      '{"prompt": "Hi", "n": 1.5, "big": 12345678901234567890, "tags": ["a"]}',
      [{ id: '1', prompt: 'Hi', fields: { n: 1.5, big: '12345678901234567890', tags: ['a'] } }],
    ],
    [
      'some.csv',
      'id,prompt,answer\na,First?,\nb,Second?,2\n',
      [
        { id: 'a', prompt: 'First?' },
        { id: 'b', prompt: 'Second?', answer: '2' },
      ],
    ],
    ['keyed.csv', 'id,answer\na,42\n', [{ id: 'a', answer: '42' }]],
    ['worked.jsonl', '{"question": "Sum?", "answer": "2+2=4\\n#### 4"}', [{ id: '1', prompt: 'Sum?', answer: '4' }]],
  ])('%s is read', async (name, text, tasks) => {
    expect((await readTaskFile(file(name, text), {})).tasks).toEqual(tasks)
  })

  test('columns of wrong answers become choices, and reach the program in no other way', async () => {
    const text =
      'Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2,Explanation,Field\nWhich?,Tin,Lead,Iron,Because Tin.,Metals\n'
    const [task] = (await readTaskFile(file('choices.csv', text), {})).tasks
    expect([task.choices.toSorted(), task.fields]).toEqual([['Iron', 'Lead', 'Tin'], { Field: 'Metals' }])
  })

  test.each([
    ['twice.txt', 'a\nb\na\n', 'The task "a" is at line 1, line 3'],
    ['empty.txt', '\n', 'It has no tasks'],
    ['nameless.csv', 'city,zone\nRoma,1\n', 'No column is called "id" or "prompt"'],
    ['gap.csv', 'id,zone\n,1\n', 'The task at line 2 has no id'],
    ['wide.csv', 'id,prompt\n1,Hello, you\n2,Hi\n', 'There are 3 cells on line 2'],
  ])('%s is refused with its cause', async (name, text, words) => {
    await expect(readTaskFile(file(name, text), {})).rejects.toThrow(words)
  })
})
