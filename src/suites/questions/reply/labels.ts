// Finds the places where a reply says "Answer: …" or "the answer is …". A judge's verdict is found in the same way.
import { countWords, MAX_ANSWER_CHARACTERS, plainTypography } from '../text.ts'
import { withoutReasoning } from './reasoning.ts'
import { CONDITIONS, CONNECTIVES, COPULAS, DENIALS, DETERMINERS, JOINED_COPULAS, QUALIFIERS } from './words.ts'

/** A place where a reply gives an answer. */
export interface Statement {
  /** The answer, and perhaps an explanation on the same line. */
  content: string
  start: number
  end: number
  /** Said in passing or under a condition, so that it counts only if no other statement does. */
  isTentative?: boolean
  /** The words after a box, or in a label's brackets, which may be the answer's unit. */
  nextWords?: string
}

/** An answer is looked for in this much of a reply's end, and among this many statements of each form. */
const MAX_REPLY_CHARACTERS = 50_000
export const MAX_STATEMENTS = 50

const MAX_CONTEXT_CHARACTERS = 200

/** Japanese and Korean put the verb of "the answer is B" after the B. */
const POLITE_ENDINGS = /です|입니다/g

const MARKS = '[*_`"}]{0,4}'
const EMPHASES = ['**', '__', '`', '*', '_']
const LEAD_IN_WORD = new RegExp(`^(?:${CONNECTIVES}|${DETERMINERS}|here|is|short)$`, 'iu')
const ENDS_IN_DETERMINER = new RegExp(String.raw`(?:(?<!\p{L})${DETERMINERS}|\p{Lo})\P{L}{0,4}$`, 'iu')
/** An answer that follows "or" is a rival to the one before it, and does not replace it. */
const ENDS_IN_OR = /\b(?:or|oppure)\s+(?:the |la )?$/i
const CLAUSE_START = new RegExp(String.raw`[,;:—]| - |(?<!\p{L})(?:${CONNECTIVES}|but|and|ma)(?!\p{L})`, 'iu')

/** "The answer is based on…" and "the answer is correct" say something about an answer, and give none. */
const DESCRIPTION =
  /^(?:not|\p{Ll}+ed|\p{Ll}+ to|correct|right|clear|obvious|consistent|unique|(?!the |an? |l[ae] |il )(?:\p{Ll}+ ){3}\p{Ll}+)(?!\p{L})/u

/** The part of a reply that its reader would see, in one typography. */
export function visibleText(reply: string): string {
  return plainTypography(withoutReasoning(reply).trimEnd().slice(-MAX_REPLY_CHARACTERS))
    .replace(/<\/?(?:b|strong)>/g, '**')
    .replace(/<\|[\w ]{1,30}\|>|<\/s>|<end_of_turn>/g, '')
    .replace(/~~[^~\n]{1,200}~~/g, '')
    .replace(POLITE_ENDINGS, '')
    .replace(/\\(?:text|textbf|mathrm|mathbf)\{([^{}:]{1,40}:[^{}]{0,200})\}/g, '$1')
    .trim()
}

/** Matches one of the nouns, with the colon, verb or line break that makes a label of it. */
export function labelPattern(nouns: string): RegExp {
  const noun = String.raw`(?<![\p{sc=Latin}\p{sc=Cyrillic}])(?<qualifier>(?:${QUALIFIERS}[ _]?){1,2})?${nouns}`
  const remarks = String.raw`(?<postfix> ?${QUALIFIERS})?(?: \((?:in )?(?<remark>[^()\n]{1,30})\))?${MARKS}`
  const aside = String.raw`(?:,? ${CONNECTIVES},?| (?:to|alla) [^.:\n]{1,60}?| here)?`
  const verb = String.raw`(?<verb>${aside} ${COPULAS}(?![\p{L}'])| ?${JOINED_COPULAS})(?:${MARKS} ?:)?`
  return new RegExp(`${noun}${remarks}(?:${verb}| ?(?::|=>?|→|—|->)| - |(?<heading> ?$))`, 'gimu')
}

/** In "**Answer:** B" the emphasis closes after the label, and in "**Answer: B**" after the answer. */
function withBalancedEmphasis(content: string, lineBefore: string): string {
  const isOpen = (mark: string): boolean => lineBefore.split(mark).length % 2 === 0
  const mark = EMPHASES.find((each) => isOpen(each) && content.includes(each))
  if (!mark) return content
  if (content.startsWith(mark)) return content.slice(mark.length).replace(/^\*(?= |$)/, '')
  return mark.length > 1 || content.replace(/\.$/, '').endsWith(mark) ? mark + content.trim() : content
}

/** What stands below a label: a formula, or a line and any further short ones, which may list more answers. */
function blockBelow(below: string): string {
  const formula = below.match(/^\s*(?:\\\[[\s\S]*?\\\]|\$\$[\s\S]*?\$\$|```[\s\S]*?```)/)?.[0]
  if (formula) return formula
  const lines = below.match(/\s*\S.*/g) ?? []
  const end = lines.findIndex((line, index) => index > 0 && (countWords(line) > 2 || /:|---|^\s*#/.test(line)))
  return lines.slice(0, end < 0 ? undefined : end).join('')
}

function contentAfter(text: string, start: number, lineBefore: string): Pick<Statement, 'content' | 'end'> {
  const rest = text.slice(start, start + 2 * MAX_ANSWER_CHARACTERS)
  const [line = ''] = rest.split('\n', 1)
  const inline = withBalancedEmphasis(line, lineBefore).trim()
  if (/[^\s*_`:"$]/.test(inline) && inline !== '\\[') {
    // The label may stand inside a formula, whose end is then left over.
    const isInFormula = /^[$ ]*\$[^$]*$/.test(lineBefore)
    return { content: isInFormula ? inline.replace(/\$+\.?$/, '') : inline, end: start + line.length }
  }
  const skipped = /^(\\\[|\$\$)$/.test(inline) ? 0 : line.length
  const block = blockBelow(rest.slice(skipped).replace(/\n{3,}/g, (gap) => ' '.repeat(gap.length - 1).concat('\n')))
  const content = block.replace(/```\w*/g, '').trim()
  return {
    content: content.includes('\n') ? content : content.replace(/^[-*>] (?!\d)/, ''),
    end: start + skipped + block.length,
  }
}

/** The line, the sentence and the clause that lead up to a place. */
function contextBefore(text: string, index: number): { line: string; sentence: string; clause: string } {
  const lastPart = (whole: string, separator: RegExp): string => whole.split(separator).at(-1) ?? ''
  const line = lastPart(text.slice(Math.max(0, index - MAX_CONTEXT_CHARACTERS), index), /\n/)
  const sentence = lastPart(line, /[.!?。][*_ ]|。/)
  return { line, sentence, clause: lastPart(sentence, CLAUSE_START) }
}

function statementAt(text: string, label: RegExpExecArray): Statement | undefined {
  const { qualifier, postfix, remark, verb, heading } = label.groups ?? {}
  const { line, sentence, clause } = contextBefore(text, label.index)
  // Without a colon or a verb, the noun is a label only if it has its line to itself.
  const endsProse = heading !== undefined && /\p{L}/u.test(line.replace(/\b(the|step)\b/gi, ''))
  const isRival = ENDS_IN_OR.test(text.slice(Math.max(0, label.index - 20), label.index))
  if (endsProse || isRival || DENIALS.test(clause) || CONDITIONS.test(clause)) return undefined

  const start = label.index + label[0].length
  const { content, end } = contentAfter(text, start, line + label[0])
  const standsAlone = (clause.match(/\p{L}+/gu) ?? []).every((word) => LEAD_IN_WORD.test(word))
  const isDefinite = standsAlone || (verb ? ENDS_IN_DETERMINER.test(clause) : Boolean(qualifier ?? postfix))
  const isTentative = !isDefinite || (verb !== undefined && (CONDITIONS.test(sentence) || DESCRIPTION.test(content)))
  return content === '' ? undefined : { content, start, end, isTentative, nextWords: remark }
}

export function labelledStatements(text: string, pattern: RegExp): Statement[] {
  const labels = [...text.matchAll(pattern)].slice(-MAX_STATEMENTS)
  return labels.flatMap((label) => statementAt(text, label) ?? [])
}

/** The statement that a reply ends up with. */
export function lastStatement(statements: Statement[]): Statement | undefined {
  const inOrder = statements.toSorted((one, other) => one.start - other.start)
  return inOrder.findLast(({ isTentative }) => !isTentative) ?? inOrder.at(-1)
}
