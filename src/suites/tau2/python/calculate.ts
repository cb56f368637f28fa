// The `calculate` tool is Python's `eval` behind a filter of characters. A Worker has no `eval`, so this parses.
import { apply, type Operand, toFloat } from './arithmetic.ts'
import { floatText, round2 } from './numbers.ts'
import { fail, iterate, typeName } from './values.ts'

const TOKEN = /\d+\.?\d*|\.\d+|\*\*|\/\/|\S/g
/** A final token that marks an unclosed parenthesis, so that any earlier error is reported first. */
const UNCLOSED = 'unclosed'
const MAX_TOKENS = 2000

/** Nothing is computed until the whole expression has parsed, since a syntax error comes before any other. */
type Deferred = () => Operand

function syntaxError(problem = 'invalid syntax'): never {
  return fail(`${problem} (<string>, line 1)`)
}

function tokenize(expression: string): string[] {
  const tokens = expression.match(TOKEN) ?? []
  if (tokens.length > MAX_TOKENS) fail('maximum recursion depth exceeded during compilation')
  let depth = 0
  for (const token of tokens) {
    if (/^0+[1-9]\d*$/.test(token)) {
      syntaxError('leading zeros in decimal integer literals are not permitted; use an 0o prefix for octal integers')
    }
    if (token === '(') depth += 1
    if (token === ')') depth -= 1
    if (depth < 0) syntaxError("unmatched ')'")
    if (depth > 200) syntaxError('too many nested parentheses')
  }
  if (tokens.length === 0) fail('invalid syntax (<string>, line 0)')
  return depth > 0 ? [...tokens, UNCLOSED] : tokens
}

function take(tokens: string[]): string {
  const token = tokens.shift() ?? ''
  return token === UNCLOSED ? syntaxError("'(' was never closed") : token
}

function chain(tokens: string[], operators: string[], parseOperand: (tokens: string[]) => Deferred): Deferred {
  let result = parseOperand(tokens)
  while (operators.includes(tokens[0] ?? '')) {
    const [left, operator = '', right] = [result, tokens.shift(), parseOperand(tokens)]
    result = () => apply(operator, left(), right())
  }
  return result
}

function parseSum(tokens: string[]): Deferred {
  return chain(tokens, ['+', '-'], (rest) => chain(rest, ['*', '/', '//'], parseSigned))
}

function parseSigned(tokens: string[]): Deferred {
  if (tokens[0] !== '+' && tokens[0] !== '-') return parsePower(tokens)
  const sign = tokens.shift()
  const operand = parseSigned(tokens)
  return sign === '-' ? () => -operand() : operand
}

function parsePower(tokens: string[]): Deferred {
  const base = parseCall(tokens)
  if (tokens[0] !== '**') return base
  tokens.shift()
  const exponent = parseSigned(tokens)
  return () => apply('**', base(), exponent())
}

/** `2(3)` is a call to Python, and not a product. */
function parseCall(tokens: string[]): Deferred {
  const callee = parseAtom(tokens)
  if (tokens[0] !== '(') return callee
  while (tokens[0] === '(') parseAtom(tokens)
  return () => fail(`'${typeof callee() === 'bigint' ? 'int' : 'float'}' object is not callable`)
}

function parseAtom(tokens: string[]): Deferred {
  const token = take(tokens)
  if (/\d/.test(token)) return () => (token.includes('.') ? Number(token) : BigInt(token))
  if (token !== '(') return syntaxError()
  const notANumber: Deferred = () => fail("float() argument must be a string or a real number, not 'tuple'")
  const inner = tokens[0] === ')' ? notANumber : parseSum(tokens)
  return take(tokens) === ')' ? inner : syntaxError('invalid syntax. Perhaps you forgot a comma?')
}

export function calculate(expression: unknown): string {
  if (!iterate(expression).every((character) => typeof character === 'string' && /^[\d +\-*/().]$/.test(character))) {
    fail('Invalid characters in expression')
  }
  if (typeof expression !== 'string') fail(`eval() arg 1 must be a string, not ${typeName(expression)}`)
  const tokens = tokenize(expression)
  const result = parseSum(tokens)
  if (tokens.length > 0) syntaxError()
  return floatText(round2(toFloat(result())))
}
