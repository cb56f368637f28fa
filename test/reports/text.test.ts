import MarkdownIt from 'markdown-it'
import { describe, expect, test } from 'vitest'
import { analyse } from '../../reports/analysis.ts'
import { plainText } from '../../reports/components/dom.ts'
import { html } from '../../reports/components/html.ts'
import { renderMarkdown } from '../../reports/exports/markdown.ts'
import { offlineFile } from '../../reports/exports/offline-html.ts'
import { gradedStates } from '../../reports/pages/transcript/details.ts'
import { createRedactor } from '../../reports/redaction.ts'
import { notesSection } from '../../reports/sections/notes.ts'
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

describe("the author's notes in Markdown", () => {
  const markdown = new MarkdownIt({ html: true })
  const exported = (notes) => markdown.render(renderMarkdown(snapshotOf({ a: { runs: 'pf' } }, { notes })))

  test.each([
    'Try:\n\n```js\nrun()',
    '~~~~\nopen',
    '<script>alert(1)</script> <img src=x onerror=alert(1)>',
    '<!-- open',
    '<pre>\n\n<textarea>',
    '![far](http://127.0.0.1:1/far.png) [run](javascript:alert(1))',
  ])('%j neither runs nor swallows what follows', (notes) => {
    const page = exported(notes)
    expect(page).toContain('<h2>Leaderboard</h2>')
    expect(page).not.toMatch(/<script|<img src="?[xh]|<!--|<textarea|href="javascript/)
  })

  test('read as they do on the page', () => {
    const notes = [
      '# Title with `code`',
      'Some **bold**, *slanted* and ~~struck~~ text, a [link](https://a.example/x_(y)?a=1&b=2) and a \\*star.',
      '3. three\n4. four\n   - nested `a|b`',
      '> quoted\n>\n> twice',
      '\\- no list',
      '1\\. nor this',
      '````python\nprint("```")\n````',
      '| a | b |\n|:-:|--:|\n| 1 | x \\| y |',
      '---',
    ].join('\n\n')
    const onPage = notesSection(analyse(snapshotOf({ a: { runs: 'p' } }, { notes }), { episode: () => undefined }))
    const inner = onPage.body.markup.replace(/^<div class="notes">|<\/div>$/g, '')
    expect(exported(notes).replaceAll('style="text-align:', 'class="align-')).toContain(inner)
  })
})

test('a transcript names the facts that were not told, and shows no empty list', () => {
  const graded = (states) => plainText(html`${gradedStates(states, true)}`)
  const told = graded({ expected: [], actual: [], untold: ['74'] })
  expect(told).toContain('A reply had to say this, and none did:74')
  expect(told + graded({ expected: [], actual: [] }) + graded({ expected: [1], actual: [] })).not.toContain('[]')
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
