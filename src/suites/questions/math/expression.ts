// Evaluates one expression, in LaTeX or as it is typed, by recursive descent.
import {
  add,
  apply,
  constant,
  decimal,
  divide,
  factorial,
  multiply,
  negate,
  power,
  type Value,
  variable,
} from './value.ts'

const FUNCTIONS = new Map<string, (operand: number) => number>([
  ['arcsin', Math.asin],
  ['arccos', Math.acos],
  ['arctan', Math.atan],
  ['sinh', Math.sinh],
  ['cosh', Math.cosh],
  ['tanh', Math.tanh],
  ['sin', Math.sin],
  ['cos', Math.cos],
  ['tan', Math.tan],
  ['cot', (angle) => 1 / Math.tan(angle)],
  ['sec', (angle) => 1 / Math.cos(angle)],
  ['csc', (angle) => 1 / Math.sin(angle)],
  ['exp', Math.exp],
  ['ln', Math.log],
  ['log', Math.log10],
])

const GREEK = 'alpha beta gamma delta epsilon theta kappa lambda mu nu rho sigma tau phi psi omega'.split(' ')
const GREEK_LETTERS = 'αβγδεθκλμνρστφψω'

const NAMES = [...FUNCTIONS.keys(), 'sqrt', 'frac', 'binom', 'pi'].join('|')

/** Words that are mathematics, and so neither a unit nor prose. */
export const MATH_WORD = new RegExp(`^(?:${NAMES})$`)

const TOKEN = new RegExp(
  String.raw`(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3}(?!\d))?|\\?(?:${NAMES})|(?:\\[a-zA-Z]+|\p{L})(?:_(?:\w|\{[^{}]*\}))?|\S`,
  'gu',
)
const NUMBER = /^\.?\d/
const SYMBOL = /^(?:[a-zA-Zα-ωΑ-Ω]|\\[a-zA-Z]+)(?:_.+)?$/

const MIXED_NUMBER = /(?<![\w.^_/])(\d+)(?: ?\\frac ?(?:\{(\d+)\} ?\{(\d+)\}|(\d)(\d))| (\d+)\/(\d+))/g

const CLOSERS = new Map(Object.entries({ '(': ')', '[': ']', '{': '}' }))

class NotAnExpression extends Error {}

const REPEATING_DECIMAL = /(\d*)\.(\d*)\\overline\{(\d+)\}/g

function repeatingAsFraction(_text: string, whole: string, fixed: string, period: string): string {
  return `(0${whole}.${fixed}+${period}/${'9'.repeat(period.length)}${'0'.repeat(fixed.length)})`
}

function tokensOf(text: string): string[] {
  const spelt = text
    .replace(REPEATING_DECIMAL, repeatingAsFraction)
    .replace(MIXED_NUMBER, '($1+$2$4$6/$3$5$7)')
    .replace(/\b(?:np|math)\./g, '')
    .replace(/\\([a-z]+)/g, (command, name: string) => GREEK_LETTERS[GREEK.indexOf(name)] ?? command)
  const tokens: string[] = spelt.match(TOKEN) ?? []
  // Case counts only where it tells two of the expression's letters apart, as in R/r.
  const hasBothCases = tokens.some((token) => token !== token.toLowerCase() && tokens.includes(token.toLowerCase()))
  return tokens.map((token) => {
    if (MATH_WORD.test(token.replace('\\', ''))) return token.replace('\\', '')
    return hasBothCases ? token : token.toLowerCase()
  })
}

function parse(tokens: string[]): Value {
  const peek = (): string => tokens[0] ?? ''
  const accept = (token: string): boolean => peek() === token && tokens.shift() !== undefined

  function until(closer: string | undefined): Value {
    const value = sum()
    if (tokens.shift() !== closer) throw new NotAnExpression()
    return value
  }

  function sum(): Value {
    let value = product()
    while (peek() === '+' || peek() === '-') value = add(value, product())
    return value
  }

  function product(): Value {
    let value = signed()
    for (;;) {
      if (accept('*')) value = multiply(value, signed())
      else if (accept('/')) value = divide(value, signed())
      else if (SYMBOL.test(peek()) || MATH_WORD.test(peek()) || CLOSERS.has(peek())) value = multiply(value, raised())
      else return value
    }
  }

  function signed(): Value {
    if (accept('-')) return negate(signed())
    accept('+')
    return raised()
  }

  function raised(): Value {
    const operand = atom()
    const base = accept('!') ? factorial(operand) : operand
    return accept('^') ? power(base, signed()) : base
  }

  /** LaTeX takes a single digit for an argument without braces: \frac12 is a half. */
  function argument(): Value {
    if (/^\d\d/.test(peek())) tokens.splice(0, 1, peek().slice(0, 1), peek().slice(1))
    return atom()
  }

  function call(operation: (operand: number) => number): Value {
    const base = accept('_') ? argument() : undefined
    const exponent = accept('^') ? argument() : decimal('1')
    // A power of -1 means the inverse function.
    if ((exponent.exact?.[0] ?? 0n) < 1n) throw new NotAnExpression()
    const isEnclosed = CLOSERS.has(peek())
    let operand = isEnclosed ? atom() : raised()
    while (!isEnclosed && SYMBOL.test(peek())) operand = multiply(operand, raised())
    const result = apply(operation, operand)
    return power(base ? divide(result, apply(operation, base)) : result, exponent)
  }

  function root(): Value {
    const degree = accept('[') ? until(']') : decimal('2')
    return power(atom(), divide(decimal('1'), degree))
  }

  function binomial(all: Value, chosen: Value): Value {
    return divide(factorial(all), multiply(factorial(chosen), factorial(add(all, negate(chosen)))))
  }

  function atom(): Value {
    const token = tokens.shift() ?? ''
    const operation = FUNCTIONS.get(token)
    if (operation) return call(operation)
    if (NUMBER.test(token)) return decimal(token)
    if (CLOSERS.has(token)) return until(CLOSERS.get(token))
    if (token === '|') return apply(Math.abs, until('|'))
    if (token === 'frac') return divide(argument(), argument())
    if (token === 'binom') return binomial(argument(), argument())
    if (token === 'sqrt') return root()
    if (token === 'π' || token === 'pi') return constant(Math.PI)
    if (token === 'e') return constant(Math.E)
    // An unknown command may be an operator, such as \lfloor, which would not commute as a variable does.
    if (SYMBOL.test(token) && !token.startsWith('\\')) return variable(token.replace(/[{} ]/g, ''))
    throw new NotAnExpression()
  }

  return until(undefined)
}

/**
 * Whether text that could be parsed is more likely something else. Letters would multiply in any order, so that "listen"
 * equalled "silent", and a score, a range of years or a date would be worked out as a sum or a quotient.
 */
function isOtherText(text: string): boolean {
  if (/^-?[\d.]+( ?[-+*] ?[\d.]+)+$|^\d+\/\d+\/\d+$/.test(text)) return true
  const words = (text.match(/(?<![\\\p{L}])\p{L}+/gu) ?? []).filter((word) => !MATH_WORD.test(word))
  if (/[\\^]/.test(text)) return words.some((word) => word.length > 4)
  if (/[-+*/()π]|^[\d.]+ ?\p{L}$/u.test(text)) return words.some((word) => word.length > 2)
  return words.length > 0 && !/^[\d.]+e\d+$/i.test(text)
}

/** Undefined for text that is not an expression. The caller limits its length, and with it the depth of recursion. */
export function evaluate(text: string): Value | undefined {
  if (isOtherText(text)) return undefined
  try {
    return parse(tokensOf(text))
  } catch (error) {
    if (error instanceof NotAnExpression) return undefined
    throw error
  }
}
