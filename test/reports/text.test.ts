import MarkdownIt from 'markdown-it'
import { describe, expect, test } from 'vitest'
import { html } from '../../reports/components/html.ts'
import { renderMarkdown } from '../../reports/exports/markdown.ts'
import { offlineFile } from '../../reports/exports/offline-html.ts'
import { createRedactor } from '../../reports/redaction.ts'
import { csvLine } from '../../src/core/csv.ts'
import { snapshotOf } from '../support/snapshots.ts'

describe('CSV', () => {
  test.each(['=1+1', '+1', '-1', '@SUM(A1)', ' =1', '\t1', '＝1'])('disarms %j', (text) => {
    expect(csvLine([text])).toMatch(/^"?'/)
  })

  test('quotes separators, and writes numbers in full and the unknown as nothing', () => {
    expect(csvLine(['a,"b"\nc', 'x;=1', 1e-9, 100, 0, null])).toBe('"a,""b""\nc","x;=1",0.000000001,100,0,\r\n')
  })
})

describe("an error's text", () => {
  const { text } = createRedactor('full', ['gpu-box'])

  test.each([
    ['No answer from https://llm.example.org/v1?key=abc.', 'No answer from [address].'],
    ['connect ECONNREFUSED 10.0.0.7:8080', 'connect ECONNREFUSED [address]'],
    ['[fd00::1]:80 and llm.corp.internal and gpu-box:11434', '[address] and [address] and [address]'],
    ['Incorrect API key provided: sk-proj-****wxyz.', 'Incorrect API key provided: [key].'],
    [
      '"gpt-4.1-mini" answered 429 after 2.5 s at suite.js:12',
      '"gpt-4.1-mini" answered 429 after 2.5 s at suite.js:12',
    ],
  ])('%j is shared as %j', (given, shared) => {
    expect(text(given)).toBe(shared)
  })
})

test('a template escapes markup and control characters at any depth, and leaves other templates as they are', () => {
  const { markup } = html`<p title="${`"'`}">${[['<b>&\u001b'], false, null, 0, html`<br>`]}</p>`
  expect(markup).toBe('<p title="&quot;&#39;">&lt;b&gt;&amp;\\u001b0<br></p>')
})

test('sections tell routers, orchestrators and single models apart by their facts', () => {
  const markdown = renderMarkdown(
    snapshotOf({
      small: { runs: 'pf' },
      large: { runs: 'pp' },
      auto: { runs: 'pp', facts: { members: ['small', 'large'] } },
      band: { runs: 'pp', facts: { members: ['large'], conductor: 'small' } },
    }),
  )
  expect(markdown.match(/\w+(?= chose a model for each turn)/g)).toEqual(['auto'])
  expect(markdown).toContain('--models large small \\\n')
})

test("Markdown shows a model's markup as text", () => {
  const hostile = '<img src=x> [link](http://a.example) | `code` **bold** </code>'
  const snapshot = snapshotOf({ a: { runs: 'pf' }, b: { runs: 'ff' } })
  for (const episode of snapshot.episodes) episode.diagnosis &&= { kind: 'wrong_answer', text: hostile }
  snapshot.tasks[1].prompt = hostile
  const markdown = new MarkdownIt({ html: true })
  const page = markdown.render(renderMarkdown(snapshot))
  expect(page).toContain(`— ${markdown.utils.escapeHtml(hostile)}</td>`)
  expect(page).not.toMatch(/<img src=x|href="http:\/\/a/)
})

test('an offline file that cannot hold every transcript keeps the failures, says so, and has no dead link', async () => {
  const snapshot = snapshotOf({ a: { runs: `${'p'.repeat(2100)}f` } })
  const transcript = { messages: [], asides: [], tools: [], failedCalls: [], calls: [], decisions: [] }
  async function* read(episodes) {
    for (const result of episodes) yield { result, transcript }
  }
  let file = ''
  for await (const piece of offlineFile(snapshot, read)) file += piece
  expect(file).toContain('This file holds 2,000 of the 2,101 transcripts')
  expect(file).toMatch(/id="episode-1">.*?on T2101</s)
  const anchors = new Set(Array.from(file.matchAll(/ id="([^"]+)"/g), ([, id]) => id))
  expect(Array.from(file.matchAll(/href="#([^"]+)"/g), ([, id]) => id).filter((id) => !anchors.has(id))).toEqual([])
})
