import { describe, expect, test } from 'vitest'
import { diagnose } from '../../../src/scoring/diagnose.ts'
import { readBundle } from '../../../src/suites/tau2/bundle.ts'
import { replayFile } from '../../../src/suites/tau2/replay.ts'
import { tau2Suite } from '../../../src/suites/tau2/tau2-suite.ts'
import { domains, loadDomain } from '../../support/tau2.ts'
import { action, inventedFiles, line, TASKS, task } from '../../support/tau2-checkout.ts'

const WITH_USER = { solo: false, workflow: false }
const open = (domain, id, mode = WITH_USER) => tau2Suite(domain, mode, 'v').open({ task: id, episode: 'e' })
const said = (content) => ({ role: 'assistant', content })

/** Makes calls, given as `[name, arguments, side]`, and grades the result. */
async function run(domain, id, calls, { messages = [], asides = [], ending = 'stop', judge = undefined } = {}) {
  const environment = await open(domain, id)
  for (const [index, [name, args = {}, by = 'agent']] of calls.entries()) {
    environment.call({ name, arguments: typeof args === 'string' ? args : JSON.stringify(args), by, index })
  }
  const called = { ...said(null), tool_calls: [{ id: 'c', function: { name: 'x' } }] }
  const trace = { messages: [...environment.messages, ...messages], asides, ending, turns: 1, failedCalls: [] }
  const grade = await environment.grade(trace, judge)
  return grade.passed ? 'passed' : diagnose(grade, { ...trace, messages: [called] })
}

describe('the database', () => {
  const cancel = (reason) => ['cancel_pending_order', { order_id: '#1', reason }]

  test('a diagnosis names the record and the field', async () => {
    expect(await run(domains.retail, 'cancel', [cancel('no longer needed')])).toBe('passed')
    expect(await run(domains.retail, 'cancel', [cancel('ordered by mistake')])).toMatchObject({
      kind: 'wrong_detail',
      text: 'changed order #1 with cancel_reason "ordered by mistake" instead of "no longer needed"',
    })
    expect(await run(domains.retail, 'cancel', [])).toMatchObject({
      kind: 'missing_step',
      text: 'never changed order #1 (status to "cancelled", cancel_reason to "no longer needed", its payment_history)',
    })
    const giveBack = ['return_delivered_order_items', { order_id: '#2', item_ids: ['30'], payment_method_id: 'card' }]
    expect(await run(domains.retail, 'cancel', [cancel('no longer needed'), giveBack])).toMatchObject({
      kind: 'unwanted_action',
      text: expect.stringMatching(/^changed order #2 \(status to "return requested", return_items to \["30"\]/),
    })
  })

  test('the right state fails if nobody ended the conversation', async () => {
    expect(await run(domains.retail, 'cancel', [cancel('no longer needed')], { ending: 'turn_limit' })).toMatchObject({
      kind: 'turn_limit',
    })
  })

  const bags = (total) => [
    'update_reservation_baggages',
    `{"reservation_id": "R1", "total_baggages": ${total}, "nonfree_baggages": 1, "payment_id": "gift"}`,
  ]
  const messages = [said('That makes $1,050.')]

  test('2.0 and "2" are not 2', async () => {
    expect(await run(domains.airline, 'bags', [bags('2')], { messages })).toBe('passed')
    expect((await run(domains.airline, 'bags', [bags('2.0')], { messages })).text).toBe(
      'changed reservation R1 with total_baggages "the float 2.0" instead of 2',
    )
    expect((await run(domains.airline, 'bags', [bags('"2"')], { messages })).text).toContain(
      'total_baggages "2" instead of 2',
    )
  })

  test('a fact counts within one message of the agent', async () => {
    const elsewhere = [said('10'), said('50'), { role: 'user', content: '1050' }]
    expect(await run(domains.airline, 'bags', [bags('2')], { messages: elsewhere })).toMatchObject({
      kind: 'fact_not_told',
      text: 'never said "1050"',
    })
  })
})

describe('assertions and actions', () => {
  const pay = [
    ['send_payment_request', { customer_id: 'C1', bill_id: 'B7' }],
    ['make_payment', {}, 'user'],
    ['resume_line', line],
  ]

  test("an assertion sees both sides' work", async () => {
    expect(await run(domains.telecom, 'overdue', [...pay, ['reboot_device', {}, 'user']])).toBe('passed')
    const { kind, text } = await run(domains.telecom, 'overdue', [...pay, ['reboot_device']])
    expect(kind).toBe('missing_step')
    expect(text).toMatch(
      /assert_service_status .* is false; never changed phone of the user \(network_connection_status to "connected"\)/,
    )
  })

  test('an action is matched on the keys of the call that was made, even if it failed', async () => {
    const criteria = { actions: [action('refuel_data', { ...line, gb_amount: 2 })], reward_basis: ['ACTION'] }
    const files = {
      ...inventedFiles('telecom'),
      'tasks.json': JSON.stringify([task('t', criteria)]),
      'split_tasks.json': '{}',
    }
    const domain = await loadDomain('telecom', files)
    expect(await run(domain, 't', [['refuel_data', '{"gb_amount": 2.0}', 'user']])).toBe('passed')
    expect((await run(domain, 't', [['refuel_data', { ...line, gb_amount: 1 }]])).text).toMatch(
      /^never called refuel_data with .*"gb_amount": 2/,
    )
    expect(await run(domain, 't', [['refuel_data', { gb_amount: 2, note: null }]])).not.toBe('passed')
  })
})

describe('the judge', () => {
  const calls = [['cancel_pending_order', { order_id: '#1', reason: 'no longer needed' }]]
  const answering =
    (content, requests = []) =>
    async (request) => {
      requests.push(request)
      return { model: 'scripted-judge', message: said(content), finishReason: 'stop' }
    }

  test("reads both sides' messages, and no system prompt", async () => {
    const requests = []
    const judge = answering(
      '```json\n{"results": [{"reasoning": "It was curt.", "metExpectation": false}]}\n```',
      requests,
    )
    const asides = [
      {
        after: 2,
        messages: [
          { role: 'user', content: null },
          { role: 'tool', content: 'seen' },
        ],
      },
    ]
    expect(
      await run(domains.retail, 'judged', calls, { judge, asides, messages: [{ role: 'user', content: 'Bye' }] }),
    ).toMatchObject({
      kind: 'wrong_answer',
      text: 'the judge found unmet: "The agent is polite." (It was curt.)',
    })
    expect(requests[0].messages[1].content).toContain(
      'Conversation:\nassistant: Hi! How can I help you today?\nuser: None\ntool: seen\nuser: Bye\n',
    )
  })

  test('passes with no results, is an error when unreadable, and is asked only when it counts', async () => {
    expect(await run(domains.retail, 'judged', calls, { judge: answering('{}') })).toBe('passed')
    await expect(run(domains.retail, 'judged', calls, { judge: answering('Yes.') })).rejects.toThrow(
      /"scripted-judge" did not answer with the JSON/,
    )
    expect(await run(domains.retail, 'cancel', calls, { judge: answering('Yes.') })).toBe('passed')
  })
})

describe('prompts', () => {
  test('the user is given the scenario, indented by tabs', async () => {
    const { user } = await open(domains.retail, 'cancel')
    expect(user.system).toBe(
      'The text of simulation_guidelines.md\n\n<scenario>\nPersona:\n\tCalm.\nInstructions:\n\tDomain: test\n\tReason for call:\n\t\tYou need cancel.\n\n\t\tBe brief.\n' +
        '\tKnown info:\n\t\tYou are Ada.\n\tTask instructions:\n\t\tAgree.\n</scenario>',
    )
  })

  test('solo mode has a ticket, both sets of tools and no user', async () => {
    const { user, messages, tools } = await open(domains.telecom, 'overdue', { solo: true, workflow: true })
    expect(user).toBeUndefined()
    expect(messages[0].content.split('</instructions>\n')[1]).toBe(
      '<policy>\n<main_policy>\nThe text of main_policy_solo.md\n</main_policy>\n<tech_support_policy>\nThe text of tech_support_workflow_solo.md\n' +
        '</tech_support_policy>\n</policy>\n<ticket>\nAda needs overdue.\n</ticket>',
    )
    expect(tools.map((tool) => tool.function.name)).toEqual(
      expect.arrayContaining(['resume_line', 'make_payment', 'done']),
    )
  })
})

describe('replay', () => {
  const exchange = (name, args, content) => [
    { role: 'assistant', tool_calls: [{ id: 'same', name, arguments: args }] },
    { role: 'tool', id: 'same', content },
  ]
  const replayOne = (domain, messages) =>
    [
      ...replayFile(
        domains[domain],
        JSON.stringify({ id: 'r', task: TASKS[domain][0], messages, termination: 'user_stop' }),
      ),
    ][0]

  test('says where an output first differs', () => {
    const messages = [
      ...exchange('calculate', { expression: '1' }, '1.0'),
      ...exchange('calculate', { expression: '2' }, '2.5'),
      ...exchange('calculate', { expression: '3' }, ''),
    ]
    expect(replayOne('retail', messages).difference).toEqual({
      message: 3,
      tool: 'calculate',
      offset: 2,
      recorded: '2.5',
      replayed: '2.0',
    })
  })

  test("looks past Pydantic's wording and a bill's random id", () => {
    const invalid = exchange(
      'update_reservation_passengers',
      { reservation_id: 'R1', passengers: [{}] },
      'Error: 3 validation errors for Passenger\nin other words',
    )
    expect(replayOne('airline', invalid).difference).toBeNull()
    const { state } = replayOne('telecom', [
      ...exchange('refuel_data', { ...line, gb_amount: 1 }, ''),
      ...exchange('get_customer_by_id', {}, '["B7", "B0badcafe"]'),
    ])
    expect(state.world.tables.bill.get('B0badcafe')).toMatchObject({ status: 'Draft' })
  })

  test.each([
    ['hello', /^The file cannot be read/],
    ['{"id": "r"}', /^Conversation 1 cannot be read \(task: /],
    [
      JSON.stringify({ id: 'r', domain: 'airline', task: TASKS.retail[0], termination: 'user_stop' }),
      /recorded in "airline", and this suite is retail/,
    ],
  ])('refuses %s', (file, message) => expect(() => [...replayFile(domains.retail, file)]).toThrow(message))
})

test.each([
  [{ 'policy.md': undefined }, /^policy.md is missing/],
  [{ 'db.json': '{"products": {}, "users": {"a": {}}}' }, /^db.json cannot be read \(users.a.user_id: /],
  [{ 'tasks.json': JSON.stringify(TASKS.retail).slice(0, -9) }, /^tasks.json cannot be read \(The list is cut short/],
  [{ 'split_tasks.json': '{"base": ["x"]}' }, /names the task "x", which tasks.json lacks/],
])('an import names the file at fault: %#', async (change, message) => {
  await expect(readBundle('retail', { ...inventedFiles('retail'), ...change })).rejects.toThrow(message)
})
