import { expect, test } from 'vitest'
import { ModelError } from '../../src/core/errors.ts'
import { callWithFallback } from '../../src/routing/fallback.ts'

/** A context whose journal outlives a call, with models that fail while `down` says so. */
function contextWith(down: Record<string, { fatal: boolean }>) {
  const entries = new Map<string, unknown>()
  const paid: string[] = []
  const reasons: string[] = []
  const journal = {
    async once(path, produce) {
      if (!entries.has(path)) entries.set(path, await produce())
      return entries.get(path)
    },
  }
  async function answer(id) {
    if (down[id]) throw new ModelError(502, 'down', `${id} is down.`, { model: id, ...down[id] })
    paid.push(id)
    return { model: id, message: { role: 'assistant', content: 'Hello.' }, finishReason: 'stop' }
  }
  const resolve = async (id) => ({
    record: { spec: { kind: 'endpoint', id } },
    complete: (_request, { path }) => journal.once(path, () => answer(id)),
  })
  const explain = ({ reason }) => reasons.push(reason)
  return { paid, reasons, journal, explain, host: { resolve }, path: 'turn/1', signal: new AbortController().signal }
}

const run = (context) =>
  callWithFallback('auto', { order: ['first', 'second'], reason: 'It is best.' }, { messages: [] }, context)

test('a replay keeps its fallback and its reasons, even when the first model has recovered', async () => {
  const down = { first: { fatal: false } }
  const context = contextWith(down)
  const reply = await run(context)
  delete down.first
  expect(await run(context)).toEqual(reply)
  expect(context.paid).toEqual(['second'])
  const reasons = ['It is best.', 'Fell back to second, because first failed: first is down.']
  expect(context.reasons).toEqual([...reasons, ...reasons])
})

test.each([true, false])(
  'a router cannot go on only if none of its models can (the second: fatal %s)',
  async (fatal) => {
    await expect(run(contextWith({ first: { fatal: true }, second: { fatal } }))).rejects.toMatchObject({
      details: { fatal },
    })
  },
)
