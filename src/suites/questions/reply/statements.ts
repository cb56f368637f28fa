// Every form in which a reply can mark its answer.
import { closingBrace } from '../math/latex.ts'
import { MAX_ANSWER_CHARACTERS } from '../text.ts'
import { labelledStatements, labelPattern, MAX_STATEMENTS, type Statement } from './labels.ts'
import { ANSWER_NOUNS, QUALIFIED_NOUNS, QUALIFIERS } from './words.ts'

const LABEL = labelPattern(
  `(?:${ANSWER_NOUNS}(?: (?:choice|option))?|(?<=${QUALIFIERS} ?|my )${QUALIFIED_NOUNS}|${QUALIFIED_NOUNS}(?= ${QUALIFIERS}))`,
)

/** In each of these patterns, the group that matches holds the answer. */
const TAG = /<(?:final_)?answer>((?:(?!<\/?(?:final_)?answer>)[\s\S]){1,2000})<\/(?:final_)?answer>/gi
const JSON_FIELD = new RegExp(
  String.raw`"(?:final[_ ]?)?${ANSWER_NOUNS}" ?: ?(?:"((?:[^"\\\n]|\\.){1,1000})"|([\w.-]{1,100}))`,
  'giu',
)
/** GSM8K's marker. Before the last line, one that is followed by words is a Markdown heading. */
const HASHES = /(?<!#)#### ?(?:(\$?-?[\d.,/]*\d) ?$|([^#\n]{1,200})(?![\s\S]))/gm
/** The last line of a reply in the style "Q: … A: …". */
const SHORT_LABEL = /^A: ?(.{1,200})(?![\s\S])/gm

const LETTER = `[*(]{0,3}([A-Z])[*)]{0,3}`
const CHOSEN = new RegExp(
  String.raw`(?<!\w|\b(?:[A-Z],|and|n?or|[Ii]f|whether|not|[Oo]ption|[Cc]hoice) )(?:(?:[Oo]ption|[Cc]hoice) )?${LETTER} is (?:the )?(?:correct|right|best|answer)\b|` +
    String.raw`\bI(?: would| will|'d|'ll)? (?:choose|pick|select|go with) (?:option )?${LETTER}(?=[.,]|$)|[故应]选:? ?${LETTER}`,
  'gm',
)

/** What may stand between two boxes that are parts of one answer, or rival answers: "and", ", y =". */
const BETWEEN_BOXES = /^(?:[\s$,;=]|\\[()[\], ]|\\q?quad|\\text|[{}]|\b(?:and|or|[a-z])\b)*$/

function statementsMatching(text: string, pattern: RegExp, isTentative = false): Statement[] {
  return [...text.matchAll(pattern)].slice(-MAX_STATEMENTS).map((found) => {
    const content = found.slice(1).find(Boolean) ?? ''
    const end = found.index + found[0].length
    // A label that matches at the same place reads the quotes as part of the answer, so this one must come after it.
    return { content: content.trim(), start: found.index + found[0].lastIndexOf(content), end, isTentative }
  })
}

export function boxedStatements(text: string): Statement[] {
  const statements: Statement[] = []
  for (const box of [...text.matchAll(/\\(?:boxed|fbox) ?\{/g)].slice(-MAX_STATEMENTS)) {
    const start = box.index + box[0].length
    const close = closingBrace(text.slice(0, start + MAX_ANSWER_CHARACTERS), start)
    const content = text.slice(start, close).trim()
    if (close < 0 || content === '') continue
    const end = close + 1
    const nextWords = text.slice(end, end + 60).match(/^(?:\$|\\\)|\*\*| )*(\p{L}[\p{L} ]*)/u)?.[1]
    const previous = statements.at(-1)
    const gap = previous && previous.end <= box.index ? text.slice(previous.end, box.index) : undefined
    const continues = gap !== undefined && gap.length < 40 && !gap.includes('\n\n') && BETWEEN_BOXES.test(gap)
    const isPart = continues && previous?.content !== content
    const joined = isPart ? `${previous?.content}${/\bor\b/.test(gap) ? ' or' : ','} ${content}` : content
    statements.push({ content: joined.replace(/^(?:final )?answer: ?/i, ''), start, end, nextWords })
  }
  return statements
}

export function hashStatements(text: string): Statement[] {
  return statementsMatching(text, HASHES)
}

export function answerStatements(text: string, hasChoices: boolean): Statement[] {
  const boxes = boxedStatements(text)
  const marked = [...statementsMatching(text, TAG), ...hashStatements(text)]
  const labelled = labelledStatements(text, LABEL)
  const isInBox = ({ start }: Statement): boolean => boxes.some((box) => box.start <= start && start < box.end)
  const holdsLabel = ({ start, end }: Statement): boolean =>
    labelled.some((each) => start < each.start && each.start < end)
  return [
    ...labelled.filter((statement) => !isInBox(statement)),
    ...marked.filter((statement) => !holdsLabel(statement)),
    ...statementsMatching(text, JSON_FIELD).map((field) => ({
      ...field,
      content: field.content.replace(/\\(["\\])/g, '$1'),
    })),
    ...(hasChoices ? statementsMatching(text, CHOSEN, true) : statementsMatching(text, SHORT_LABEL)),
    ...boxes,
  ]
}
