// These tests hold our tools and grading to the benchmark's own data, and to conversations that the original graded.
import { readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { playScript, withEnvironment } from '../../../src/suites/check/play-script.ts'
import { componentsMet } from '../../../src/suites/tau2/grade.ts'
import { replayFile } from '../../../src/suites/tau2/replay.ts'
import { tau2Suite } from '../../../src/suites/tau2/tau2-suite.ts'
import { needShared } from '../../support/shared.ts'
import { loadDomain } from '../../support/tau2.ts'
import { checkoutFiles } from '../../support/tau2-checkout.ts'

const loaded = {}

function realDomain(context, name) {
  loaded[name] ??= loadDomain(name, checkoutFiles(needShared(context, 'tau2'), name))
  return loaded[name]
}

const met = (checks) => checks.map((check) => check.met)

test.for([
  ['retail', 152],
  ['airline', 320],
  ['telecom', 148],
])('%s: %i conversations replay with the same outputs and verdicts', async ([name, count], context) => {
  const text = gunzipSync(readFileSync(needShared(context, `tau2/recorded/${name}.jsonl.gz`))).toString()
  const replays = [...replayFile(await realDomain(context, name), text)]
  expect(replays).toHaveLength(count)
  for (const [index, line] of text.trim().split('\n').entries()) {
    const { id, reward, reward_breakdown: recorded } = JSON.parse(line)
    const { difference, grade, checks, recording } = replays[index]
    expect({ id, difference, passed: grade.passed }).toEqual({ id, difference: null, passed: reward === 1 })
    // The original checks nothing in a conversation that ran into a limit.
    if (!recorded.components) continue
    expect(checks, id).toEqual({
      db: recorded.db,
      assertions: met(recorded.env_assertions),
      facts: met(recorded.communicate),
      actions: met(recorded.actions),
      judgements: expect.any(Array),
    })
    const counted = Object.entries(componentsMet(recording.task, checks)).map(([component, isMet]) => [
      component,
      Number(isMet),
    ])
    expect(Object.fromEntries(counted), id).toEqual(recorded.components)
  }
})

test.for([
  ['retail', 'base', 114, false],
  ['airline', 'base', 50, false],
  ['telecom', 'full', 2285, false],
  ['telecom', 'base', 114, true],
])(
  '%s: every task of %s passes with its reference actions (%i, solo: %s)',
  async ([name, split, count, solo], context) => {
    const suite = tau2Suite(await realDomain(context, name), { solo, workflow: false }, 'v')
    const passed = []
    for (const task of suite.splits[split]) {
      const { grade } = await withEnvironment(suite, { task, episode: 'e' }, async (environment) =>
        playScript(environment, (await environment.scripts()).solution),
      )
      if (grade.passed) passed.push(task)
    }
    expect(passed).toEqual(suite.splits[split])
    expect(passed).toHaveLength(count)
  },
)
