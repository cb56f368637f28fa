import type { Fact } from '../module.ts'

/** The facts that none of the replies holds. */
export function untoldFacts(facts: readonly Fact[], replies: readonly string[]): string[] {
  return facts.filter((fact) => !replies.some((reply) => tells(reply, fact))).map(String)
}

function tells(reply: string, fact: Fact): boolean {
  if (typeof fact === 'string') return holdsText(simplify(reply), simplify(fact))
  return numbersIn(reply).some((number) => Math.abs(number - fact) <= 1e-9 * Math.max(1, Math.abs(fact)))
}

function simplify(text: string): string {
  return text.normalize('NFKC').toLowerCase().replaceAll('’', "'").replace(/\s+/g, ' ').trim()
}

/** Scripts that put spaces between words, where a fact must not be part of a longer one. */
const WORD = /[\p{Script=Latin}\p{Script=Greek}\p{Script=Cyrillic}\d]/u

function holdsText(reply: string, fact: string): boolean {
  const runsOn = (inside = '', outside = ''): boolean => WORD.test(inside) && WORD.test(outside)
  for (let at = reply.indexOf(fact); at >= 0; at = reply.indexOf(fact, at + 1)) {
    if (!runsOn(fact[0], reply[at - 1]) && !runsOn(fact.at(-1), reply[at + fact.length])) return true
  }
  return false
}

/** An ISO date, or digits with whatever joins them into one number, time or date. */
const NUMERAL = /\d{4}-\d\d-\d\d|\d+(?:[.,:/'\u00a0\u202f]\d+)*/g

function numbersIn(reply: string): number[] {
  return [...reply.matchAll(NUMERAL)].flatMap(({ 0: numeral, index }) => {
    const before = reply.slice(Math.max(0, index - 4), index)
    const endsAnId = WORD.test(before.at(-1) ?? '') && !/(EUR|USD|GBP|CHF)$/i.test(before)
    if (endsAnId) return []
    const sign = /(^|[\s(*$€£])[-−][$€£]?$/.test(before) ? -1 : 1
    return readingsOf(numeral).map((number) => sign * number)
  })
}

/** "1.234" is a thousand and more in Italian and a little over one in English, so a numeral may have two readings. */
function readingsOf(numeral: string): number[] {
  const readings: number[] = []
  const grouped = numeral.match(/^([1-9]\d{0,2}([.,'\u00a0\u202f])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/)
  if (grouped) readings.push(Number(`${grouped[1]?.replace(/\D/g, '')}.${grouped[3] ?? 0}`))
  const isRoundThousand = grouped && numeral.endsWith('000')
  if (/^\d+([.,]\d+)?$/.test(numeral) && !isRoundThousand) readings.push(Number(numeral.replace(',', '.')))
  return readings
}
