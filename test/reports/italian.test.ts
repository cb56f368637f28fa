import { parseHTML } from 'linkedom'
import { describe, expect, test } from 'vitest'
import { analyse } from '../../reports/analysis.ts'
import { plainText } from '../../reports/components/dom.ts'
import { translateDiagnosis } from '../../reports/diagnosis.ts'
import { renderPage } from '../../reports/pages/report.ts'
import { renderTranscript } from '../../reports/pages/transcript.ts'
import { createRedactor } from '../../reports/redaction.ts'
import { errorsSection } from '../../reports/sections/errors.ts'
import { verdictSection } from '../../reports/sections/verdict.ts'
import { wordingOf } from '../../reports/text/index.ts'
import { withArticle } from '../../reports/text/it/format.ts'
import { findingSchema } from '../../src/core/finding.ts'
import { diagnosisOf } from '../../src/scoring/diagnosis-text.ts'
import { describeSuite } from '../../src/suites/tau2/tau2-suite.ts'
import { viaggiSuites } from '../../src/suites/viaggi/viaggi-suite.ts'
import { reportGallery } from '../support/report-gallery.ts'
import { snapshotOf } from '../support/snapshots.ts'

const LINKS = { episode: (id) => `?episode=${id}`, download: (format) => `?format=${format}` }
const { text, format } = wordingOf('it')

/** Words that Italian shares with English, or has borrowed from it. */
const SHARED = new Set(
  `a agresti api auto baseline data file standard budget coull csv hardware i in input json jsonl max ms no output p pass per policy prompt report
  rostrum router s seed suite test timeout token x clone k server script bench done τ`.split(/\s+/),
)

/** All that a reader or a screen reader meets, less code and what is marked as English. */
function readable(page: string): string {
  const { document } = parseHTML(page)
  for (const node of document.querySelectorAll('script, style, code, pre, body [lang="en"]')) node.remove()
  const hidden = [...document.querySelectorAll('[title], [aria-label], meta[name="description"]')].flatMap((node) =>
    ['title', 'aria-label', 'content'].map((name) => node.getAttribute(name)),
  )
  return [document.documentElement.innerHTML.replace(/<[^>]*>/g, ' '), ...hidden].join(' ')
}

const wordsOf = (prose: string) => new Set(prose.toLowerCase().match(/(?<![\p{L}\d&])\p{L}+(?![\p{L}\d’])/gu))

/** The words of the English text that the Italian one has too. */
function leftovers(english: string, italian: string): string[] {
  const known = wordsOf(english)
  return [...wordsOf(italian)].filter((word) => known.has(word) && !SHARED.has(word))
}

describe('an Italian page', () => {
  test.each(Object.entries(reportGallery()))('has no English word or figure: %s', async (_, snapshot) => {
    const render = async (language) => readable(await renderPage(analyse({ ...snapshot, language }, LINKS)))
    const italian = await render('it')
    expect(leftovers(await render('en'), italian)).toEqual([])
    expect(italian.match(/.{20}(\$\d|\d\.\d\d?(?!\d)|\b0\.\d|NaN|undefined|null\b|false)/g)).toBeNull()
  })

  test('of a transcript has none either', async () => {
    const [result] = snapshotOf({ m1: { runs: 'f' } }).episodes
    const call = { id: '1', type: 'function', function: { name: 'x1', arguments: '{}' } }
    const tool = { role: 'tool', tool_call_id: '1', content: '1'.repeat(2000) }
    const usage = { inputTokens: 1200, outputTokens: 3 }
    const transcript = {
      messages: [
        { role: 'system', content: '1' },
        { role: 'user', content: '' },
        { role: 'assistant', reasoning: '1', tool_calls: [call] },
        tool,
      ],
      asides: [{ after: 1, messages: [{ role: 'assistant', content: '1' }, tool] }],
      tools: [{ function: { name: 'x1' } }],
      failedCalls: [{ id: '1', name: 'x1', problem: '1' }],
      calls: [
        {
          path: '1',
          model: 'm1',
          role: 'judge',
          status: 'cut',
          costSource: 'estimate',
          usage,
          cost: 1e7,
          latencyMs: 1500,
          repairs: ['think_tags'],
        },
      ],
      decisions: [{ path: '1', by: 'r1', chose: 'm1', reason: 'It is the cheapest.' }],
      ...{ expected: [1], actual: [], untold: ['74'], output: '1' },
    }
    const episode = { result: { ...result, diagnosis: { kind: 'fact_not_told', text: '' } }, transcript }
    const navigation = { report: { title: 'e1', href: '#' }, siblings: [result, result], links: LINKS }
    const render = async (language) => readable(await renderTranscript(episode, navigation, wordingOf(language)))
    expect(leftovers(await render('en'), await render('it'))).toEqual([])
  })

  test("translates the built-in suites' own descriptions, and no user's", () => {
    const tau2 = [{ solo: true, workflow: true }, {}].map((mode) => describeSuite({ name: 'telecom' }, mode))
    const texts = viaggiSuites.flatMap(({ description, tasks }) => [
      description,
      ...tasks.map(({ summary }) => summary),
    ])
    expect([...tau2, ...texts].filter((english) => text.terms.builtIn(english) === english)).toEqual([])
    expect(text.terms.builtIn('Book it.')).toBe('Book it.')
  })

  test('makes its verbs and articles agree', () => {
    const verdictOf = (standIns) =>
      plainText(verdictSection(analyse(snapshotOf(standIns, { language: 'it' }), LINKS)).body)
    const one = verdictOf({ a: { runs: 'pppppf' }, b: { runs: 'fffffe' } })
    expect(one).toMatch(/^a ha ottenuto l’83,3%, a 0,0060 \$ per esecuzione\./)
    expect(one).toMatch(/Un episodio si è concluso .* b è fuori classifica.* b ha ottenuto lo 0% su 5 episodi valutati/)
    const two = verdictOf({ a: { runs: 'pf' }, b: { runs: 'fe' }, c: { runs: 'fe' } })
    expect(two).toMatch(/2 episodi si sono conclusi .* b e c sono fuori classifica.* su 1 episodio valutato/)
  })
})

test.each([
  ['il', '0,5%', 'lo 0,5%'],
  ['il', '1%', 'l’1%'],
  ['il', '11,1%', 'l’11,1%'],
  ['il', '18%', 'il 18%'],
  ['il', '100%', 'il 100%'],
  ['nel', '80%', 'nell’80%'],
  ['i', '800', 'gli 800'],
  ['i', '1.100', 'i 1.100'],
  ['i', '110', 'i 110'],
  ['dal', format.date(Date.UTC(2027, 3, 1)), 'dal 1º aprile 2027'],
  ['al', format.date(Date.UTC(2027, 3, 8)), 'all’8 aprile 2027'],
])('"%s" before %s is "%s"', (article, figure, expected) => {
  expect(withArticle(article, figure)).toBe(expected)
})

test('figures have the same digits as in English', () => {
  const figures = [
    format.integer(1200),
    format.usd(1234.5),
    format.usd(0.00123),
    format.duration(1500),
    format.p(0.031),
  ]
  expect(figures).toEqual(['1.200', '1.234,50\u00a0$', '0,00123\u00a0$', '1,5 s', '0,031'])
})

describe('a diagnosis', () => {
  const record = { verb: 'booked', label: 'h1, 4 stars', neutralLabel: 'h1, 4★' }
  const inItalian = (...findings) => translateDiagnosis(diagnosisOf('wrong_choice', ...findings), 'it').text

  test.each(findingSchema.options.map(({ shape }) => shape.type.value))('of the type %s is in Italian', (type) => {
    const fields = [{ path: 'n1', actual: null, expected: '2' }]
    const quoted = {
      fact: '1',
      given: null,
      judge: 'm1',
      tool: 'x1',
      problem: '1',
      termination: '1',
      line: '1',
      text: '1',
    }
    const counted = { more: 1, count: 2, tokens: 9, turns: 1, limit: 'turn_limit' }
    const listed = { fields, assertions: [{ call: 'x1', value: false }], claims: ['1'] }
    const expected = type === 'wrong_answer' ? '1' : record
    const finding = findingSchema.parse({ type, made: record, expected, ...quoted, ...counted, ...listed })
    expect(leftovers(diagnosisOf('error', finding).text, inItalian(finding))).toEqual([])
  })

  test("takes a suite's own Italian verb, and a general one for an English verb that it does not know", () => {
    const never = (verb) => inItalian({ type: 'missing_record', expected: { verb, label: 'X' } })
    expect(['sent', 'spedito', 'frobbed'].map(never)).toEqual([
      'non ha inviato X',
      'non ha spedito X',
      'non ha registrato X',
    ])
  })

  test('without findings keeps its English text, marked as such, and an error says first what it comes to', () => {
    const old = { kind: 'wrong_choice', text: 'booked h1' }
    expect(translateDiagnosis(old, 'it')).toMatchObject({ ...old, isEnglish: true })
    const snapshot = snapshotOf({ m1: { runs: 'e' } }, { language: 'it' })
    snapshot.episodes[0].diagnosis = translateDiagnosis({ kind: 'error', text: 'No.', code: 'upstream_credit' }, 'it')
    expect(errorsSection(analyse(snapshot, LINKS)).body.markup).toContain(
      'è esaurito. Messaggio originale: <span lang="en">No.</span>',
    )
  })

  test('is redacted after it is translated', () => {
    const refusal = { type: 'refused_calls', count: 1, tool: 'x1', problem: 'http://10.0.0.7/v1' }
    const translated = translateDiagnosis(diagnosisOf('bad_tool_calls', refusal), 'it')
    expect(createRedactor('full', []).diagnosis(translated)).toEqual({
      kind: 'bad_tool_calls',
      text: 'una chiamata a uno strumento è stata rifiutata (x1: [address])',
    })
  })
})

test('an error goes on in lower case after its colon, and closeness is worded as closeness', () => {
  const snapshot = snapshotOf({ a: { runs: 'pe' } }, { language: 'it' })
  const errored = snapshot.episodes.find(({ status }) => status === 'error')
  errored.diagnosis = translateDiagnosis({ kind: 'error', text: 'Bad gateway', code: 'upstream_error' }, 'it')
  expect(plainText(errorsSection(analyse(snapshot, LINKS)).body)).toContain('Errore: il server del modello')
  const near = (gap) => plainText(text.verdict.comesWithin({ name: 'b', score: 0.9, usd: 0 }, gap))
  expect([0.05, 0.01].map(near)).toEqual([
    'b è a soli 5 punti e non costa nulla.',
    'b è a un solo punto e non costa nulla.',
  ])
})
