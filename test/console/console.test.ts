import { describe, expect, test } from 'vitest'
import { testEvaluations } from './evaluations.ts'
import { testForgery } from './forgery.ts'
import { testManagement } from './management.ts'
import { testScopes } from './scopes.ts'
import { testSigningIn } from './signing-in.ts'
import { expectSound, useConsole } from './stage.ts'
import { testTraffic } from './traffic.ts'

const stage = useConsole()

test('on a new server, each page says what to do next', async () => {
  const nextSteps = {
    '': 'New evaluation',
    '/evaluations': 'New evaluation',
    '/compare': 'Evaluate a suite again',
    '/models': 'Add an endpoint',
    '/trials': 'New trial',
    '/episodes': 'x-rostrum-episode',
    '/jobs': 'rostrum train',
    '/spend': 'an evaluation',
    '/keys': 'New key',
  }
  for (const [path, nextStep] of Object.entries(nextSteps)) {
    const page = await stage.open(path)
    expect(await page.locator('.empty').innerText()).toContain(nextStep)
    expect(await page.getByText('In a clone of Rostrum').count()).toBe(path === '/jobs' ? 1 : 0)
  }
  await expectSound(await stage.open('/episodes'))
})

describe('signing in', () => testSigningIn(stage))
describe('a forged form', () => testForgery(stage))
describe('scopes', () => testScopes(stage))
describe('evaluations', () => testEvaluations(stage))
describe('models, keys and jobs', () => testManagement(stage))
describe('live traffic', () => testTraffic(stage))
