import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { EXAMPLE_MODELS } from '../../src/core/example-models.ts'
import { listTariff } from '../../src/models/list-prices.ts'
import { providerOf } from '../../src/models/providers.ts'

test('docs, help and pages name only the example models', () => {
  const pattern =
    '(?<![\\w/])(openai|anthropic|openrouter|gemini|groq|mistral|xai|zai|deepseek)/[a-z0-9./-]*[0-9][a-z0-9./-]*'
  const found = execFileSync('grep', ['-rhoIP', pattern, 'README.md', 'docs', 'src', 'reports', 'examples'], {
    encoding: 'utf8',
  })
  const named = new Set(found.trim().split('\n'))
  // An open model, which a comment names for its id's form.
  named.delete('openai/gpt-oss-120b')
  expect([...named].sort()).toEqual(Object.values(EXAMPLE_MODELS).sort())
})

test.each(Object.values(EXAMPLE_MODELS))('%s has a bundled price, so that a budget takes it', async (id) => {
  const { baseUrl, model } = providerOf(id)
  expect((await listTariff(baseUrl, model, { refresh: false }))(0).output).toBeGreaterThan(0)
})
