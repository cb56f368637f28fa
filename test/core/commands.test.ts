import { expect, test } from 'vitest'
import { extendWords, flag } from '../../src/core/commands.ts'

const HALF_DONE = {
  ...{ id: 'ev_1', runsProgram: false, verifies: false, without: [], takesBudget: true },
  ...{ budgetUsd: null, isStopped: false, spentUsd: 4, graded: 50, planned: 100 },
}

test.each([
  ['what was spent, and twice what the rest should cost', {}, 'extend ev_1 --budget 12'],
  ['the old budget while that has room', { budgetUsd: 9.5 }, 'extend ev_1 --budget 9.5'],
  ['more than an old budget that is too small', { budgetUsd: 5 }, 'extend ev_1 --budget 12'],
  ['twice a budget that stopped it', { budgetUsd: 20, isStopped: true }, 'extend ev_1 --budget 40'],
  ['a dollar where nothing is graded yet', { spentUsd: 0, graded: 0 }, 'extend ev_1 --budget 1'],
  ['none where the server would refuse one', { takesBudget: false }, 'extend ev_1'],
])("an extension's budget is %s", (_, changes, words) => {
  expect(extendWords({ ...HALF_DONE, ...changes })).toBe(words)
})

test("a flag's values reach the command as they are", () => {
  expect(flag('task', ['a/b:1', "it's $HOME"])).toBe(String.raw`--task a/b:1 'it'\''s $HOME'`)
  expect(flag('task', ['a', '-b c'])).toBe("--task=a '--task=-b c'")
  expect([flag('seed', 0), flag('split', undefined)]).toEqual(['--seed 0', ''])
})
