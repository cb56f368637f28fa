// Decides whether a reply still stands by an answer after all that it goes on to say.
import { numeralsIn, retracts } from './explanation.ts'
import { CONDITIONS, CONNECTIVES, CONTRASTS, DENIALS, RECHECKS } from './words.ts'

/** How a sentence starts that returns to the answer, where another would only explain it. */
const REOPENS = new RegExp(String.raw`^\P{L}{0,20}(?:${CONTRASTS}|${RECHECKS}|${CONNECTIVES})(?!\p{sc=Latin})`, 'iu')

const SENTENCE_END = /(?<=[.!?]) |[。\n]/

/** A letter may be named only to rule it out, or be no choice at all (vitamin C), so it counts only where it is picked. */
const PICKED_LETTER =
  /(?<=(?:\b(?:is|be|so|choose|with)|è|[,:])(?: option| la)? [*(]{0,3})[A-Z](?=\W{0,5}$)|(?<=^|[ *(])[A-Z](?=\W{0,3} (?:is|è) (?:\p{L}+ )?(?:corre[ct]t|right|better|best))/gu

export interface Commitment {
  /** The answer as the reply wrote it. */
  text: string
  /** Its letter, if it is a choice. */
  letter?: string
}

/** The answers of the same kind that a sentence puts forward. The question's own numbers are none. */
function candidatesIn(sentence: string, { letter }: Commitment, givenNumerals: Set<string>): string[] {
  if (CONDITIONS.test(sentence)) return []
  if (!letter) return numeralsIn(sentence).filter((numeral) => !givenNumerals.has(numeral))
  return DENIALS.test(sentence) ? [] : (sentence.match(PICKED_LETTER) ?? [])
}

/**
 * Whether the text after an answer returns to it ("But…", "Let me check…", "So…"), and then ends on another candidate
 * or on a retraction. A check that arrives at the same answer leaves it standing.
 */
export function isOverturned(commitment: Commitment, after: string, question: string): boolean {
  const sentences = after.split(SENTENCE_END)
  const start = sentences.findIndex((sentence) => REOPENS.test(sentence) || retracts(sentence))
  if (start < 0) return false

  const own = commitment.letter ? [commitment.letter] : numeralsIn(commitment.text)
  const givenNumerals = new Set(numeralsIn(question).filter((numeral) => !own.includes(numeral)))
  for (const sentence of sentences.slice(start).toReversed()) {
    // The digits of a fraction or a formula may come back in another form, so only a plain number is looked for.
    const candidates = own.length === 1 ? candidatesIn(sentence, commitment, givenNumerals) : []
    if (candidates.length > 0) return !candidates.some((candidate) => own.includes(candidate))
    if (retracts(sentence)) return true
  }
  return false
}
