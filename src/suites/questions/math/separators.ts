// 1.250 is a little over one in English, and over a thousand in Italian. The question's language decides.
import { wordPattern } from '../text.ts'

/** Words that questions have in the languages that write a decimal comma. */
const DECIMAL_COMMA_WORDS = wordPattern(`quant[aeio]s? qual[ei]? calcola trova della è cuánt[oa]s? cuál calcula combien
  quel(?:le)?s? wie_?viele? welche[rs]? berechne hoeveel сколько`)
const ENGLISH_WORDS = wordPattern('the what which how')

const MAX_QUESTION_CHARACTERS = 3000

/** Digits that could be thousands or decimals. Nobody writes seventy as 70,000, so that is thousands anywhere. */
const AMBIGUOUS_NUMBER = /(?<![\d.,])([1-9]\d{0,2})(\.|,(?!000))(\d{3})(?![.,]?\d)/g

export function usesDecimalComma(question: string): boolean {
  const end = question.slice(-MAX_QUESTION_CHARACTERS)
  return DECIMAL_COMMA_WORDS.test(end) && !ENGLISH_WORDS.test(end)
}

/** Rewrites the ambiguous numbers in an answer so that they mean in English what they do in the question's language. */
export function withEnglishSeparators(answer: string, question: string): string {
  const rewritten = answer.replace(AMBIGUOUS_NUMBER, (_number, whole: string, separator: string, rest: string) =>
    separator === '.' ? `${whole}${rest}` : `${whole}.${rest}`,
  )
  return rewritten !== answer && usesDecimalComma(question) ? rewritten : answer
}
