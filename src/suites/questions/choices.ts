import { meaningOf } from './meaning.ts'
import { isHedged, splitExplanation } from './reply/explanation.ts'
import { DENIALS, REASONS } from './reply/words.ts'
import { anyOf, MAX_ANSWER_CHARACTERS, normalizeText, undecorated } from './text.ts'

export const LETTERS = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ']

const OPTION = anyOf('option choice letter answer opzione lettera risposta opción opção alternativa 选项')
const LETTER_FIRST = new RegExp(
  String.raw`^(?:(?:the |la |l')?${OPTION}(?![a-z]) ?|la )?[*_([{<]{0,3} ?([a-z])(?![\p{sc=Latin}\d'])([*_)\]}>]{0,3})(.*)$`,
  'isu',
)
const LETTER_LAST = new RegExp(String.raw`^(.+?),? \((?:${OPTION} )?([a-z])\)$`, 'isu')

const SEPARATOR = new RegExp(`^(?:[.,:;!](?= |$)|[。、]| ?[—(]| - | (?=${REASONS} |is (?:the )?correct))`, 'u')
/** A further letter, as in "B, C" and "B. Tin and D. Zinc". */
const ANOTHER_LETTER = /^\W*(?:(?:and|or|e|o) )?\(?[A-Z](?:[.),]|$| and | or )|(?:\b(?:and|or) |\n)\(?[A-Z](?:[.)]|$)/

export function listChoices(choices: string[]): string {
  return choices.map((choice, index) => `${LETTERS[index]}. ${choice}`).join('\n')
}

/** The choices that a question lists in its own text, as "A. …" or "(A) …", each on its line or all on one. */
export function choicesIn(question: string): string[] {
  for (const before of [String.raw`^[ \t]*`, String.raw`(?<=\s)`]) {
    const labels = [...question.matchAll(new RegExp(String.raw`${before}\(?([A-Za-z])[.):] `, 'gm'))]
    const start = labels.findLastIndex(([, letter]) => letter?.toUpperCase() === 'A')
    const run = start < 0 ? [] : labels.slice(start)
    if (run.length < 2 || run.some(([, letter], index) => letter?.toUpperCase() !== LETTERS[index])) continue
    return run.map((label, index) => {
      const [text = ''] = question.slice(label.index + label[0].length, run[index + 1]?.index).split('\n\n')
      return text.trim()
    })
  }
  return []
}

/** The one choice that has this text. Case may be all that tells two apart, as with "Co" and "CO". */
function letterByText(answer: string, choices: string[], question: string): string | undefined {
  const exact = choices.indexOf(answer.trim())
  if (exact >= 0) return LETTERS[exact]
  for (const normalize of [undecorated, normalizeText, (text: string) => meaningOf(text, question).normalized]) {
    const wanted = normalize(answer)
    const alike = choices.filter((choice) => normalize(choice) === wanted)
    if (new Set(alike).size === 1) return LETTERS[choices.indexOf(alike[0] ?? '')]
  }
  return undefined
}

/** Whether what follows a letter leaves it standing: its own text or an explanation does, and another choice does not. */
function confirms(rest: string, own: string, isSeparated: boolean, choices: string[], question: string): boolean {
  const text = rest.replace(/^[\s.,:;!—。、]+|^ - /, '').replace(/^\((.*)\)$/s, '$1')
  if (text === '' || normalizeText(text) === normalizeText(own)) return true
  if (/^not \(?[A-Z]\)?$/.test(text)) return true
  const [answer] = splitExplanation(text)
  const named = letterByText(text, choices, question) ?? letterByText(answer, choices, question)
  if (named && choices[LETTERS.indexOf(named)] !== own) return false

  const ownText = undecorated(own)
  const startsWithOwn = text.toLowerCase().startsWith(ownText.toLowerCase())
  const remark = startsWithOwn ? text.slice(ownText.length) : text
  const [firstWords = ''] = remark.match(/^\W*(?:is )?\S*/) ?? []
  if (isHedged(remark) || DENIALS.test(firstWords) || ANOTHER_LETTER.test(splitExplanation(remark)[0])) return false
  return (isSeparated || startsWithOwn) && !/^\W*[A-Z][.)] /.test(remark)
}

/** The letter of the one choice that an answer names: by its letter, by its text, or by both if they agree. */
export function letterOf(answer: string, choices: string[], question = ''): string | undefined {
  if (choices.length === 0) return undefined
  if (choices[LETTERS.indexOf(answer)] !== undefined) return answer
  const text = undecorated(answer)
  const [, label = '', closer = '', rest = ''] = text.slice(0, MAX_ANSWER_CHARACTERS).match(LETTER_FIRST) ?? []
  const letter = label.toUpperCase()
  const own = choices[LETTERS.indexOf(letter)]
  if (own !== undefined && rest === '') return letter
  // A choice may itself start with a letter: "A and B", "E. coli".
  const byText = letterByText(answer, choices, question)
  if (byText) return byText

  const listsChoices = /\n\W{0,4}[A-Z][.)] /.test(answer)
  const isSeparated = closer !== '' || SEPARATOR.test(rest)
  if (own !== undefined && !listsChoices && confirms(rest, own, isSeparated, choices, question)) return letter
  const [, before = '', last = ''] = text.match(LETTER_LAST) ?? []
  return last && letterByText(before, choices, question) === last.toUpperCase() ? last.toUpperCase() : undefined
}
