import type { Fact } from '../module/published-types.ts'

/** The facts that none of the replies contains. */
export function untoldFacts(facts: readonly Fact[], replies: readonly string[]): string[] {
  return facts.filter((fact) => !replies.some((reply) => statesFact(reply, fact))).map(String)
}

function statesFact(reply: string, fact: Fact): boolean {
  if (typeof fact === 'string') return containsPhrase(normalize(reply), normalize(fact))
  return numbersIn(reply).some((number) => Math.abs(number - fact) <= 1e-9 * Math.max(1, Math.abs(fact)))
}

function normalize(text: string): string {
  return text.normalize('NFKC').toLowerCase().replaceAll('’', "'").replace(/\s+/g, ' ').trim()
}

/** In scripts that put spaces between words, a fact must not match part of a longer word. */
const WORD = /[\p{Script=Latin}\p{Script=Greek}\p{Script=Cyrillic}\d]/u

function containsPhrase(reply: string, fact: string): boolean {
  const isMidWord = (inside = '', outside = ''): boolean => WORD.test(inside) && WORD.test(outside)
  for (let at = reply.indexOf(fact); at >= 0; at = reply.indexOf(fact, at + 1)) {
    if (!isMidWord(fact[0], reply[at - 1]) && !isMidWord(fact.at(-1), reply[at + fact.length])) return true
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
    return possibleValues(numeral).map((number) => sign * number)
  })
}

/** "1.234" is 1234 in Italian and 1.234 in English, so a numeral may have two values. */
function possibleValues(numeral: string): number[] {
  const values: number[] = []
  const grouped = numeral.match(/^([1-9]\d{0,2}([.,'\u00a0\u202f])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/)
  if (grouped) values.push(Number(`${grouped[1]?.replace(/\D/g, '')}.${grouped[3] ?? 0}`))
  const isRoundThousand = grouped && numeral.endsWith('000')
  if (/^\d+([.,]\d+)?$/.test(numeral) && !isRoundThousand) values.push(Number(numeral.replace(',', '.')))
  return values
}
