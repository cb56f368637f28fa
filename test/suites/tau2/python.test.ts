import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { calculate } from '../../../src/suites/tau2/python/calculate.ts'
import { dumps, loads, loadsEach } from '../../../src/suites/tau2/python/json.ts'
import { floatText, round2 } from '../../../src/suites/tau2/python/numbers.ts'

describe("Python's numbers", () => {
  test('rounding goes by the binary value, and ties go to even', () => {
    expect([2.675, 0.125, 0.375, -0.625, 1.005, -0.001].map(round2)).toEqual([2.67, 0.12, 0.38, -0.62, 1, -0])
  })

  test('floats are spelt as Python spells them', () => {
    expect([4, -0, 1e16, 1e15, 0.0001, 0.00001, 1.5e300].map(floatText).join(' ')).toBe(
      '4.0 -0.0 1e+16 1000000000000000.0 0.0001 1e-05 1.5e+300',
    )
  })

  test('JSON keeps 2.0 apart from 2, outside strings alone', () => {
    expect(dumps(loads('{"a":[2,2.0,1e2,2.50],"b":"\\"2.0 é"}'))).toBe(
      '{"a": [2, 2.0, 100.0, 2.5], "b": "\\"2.0 \\u00e9"}',
    )
  })

  test('strings read as JSON.parse reads them, with byte order marks and lone surrogates, raw or escaped', () => {
    const raw = ['\ufeff', '\ud83d', '\ude00', 'é', 'a']
    const escaped = ['\\ufeff', '\\ud83d', '\\ude00', '\\n', '\\\\']
    const contents = fc.array(fc.constantFrom(...raw, ...escaped)).map((parts) => parts.join(''))
    fc.assert(
      fc.property(contents, (content) => {
        const text = `[{"${content}": "${content}", "__proto__": 1.5}]`
        expect(loads(text)).toEqual(JSON.parse(text))
        expect(loadsEach(text)).toEqual(JSON.parse(text))
      }),
    )
  })

  test('a string that never closes takes the rest of the list with it', () => {
    expect(() => [...loadsEach(`["${'\\"'.repeat(1000)}]`)]).toThrow('The list is cut short.')
  })

  test.each([
    ['-2**2', '-4.0'],
    ['2**-1', '0.5'],
    ['2**3**2', '512.0'],
    ['-7 // 2', '-4.0'],
    ['1 // .1', '9.0'],
    ['10**16 + 1 - 10**16', '1.0'],
    ['10**16', '1e+16'],
    ['-0.001', '-0.0'],
    ['-0', '0.0'],
  ])('%s is %s', (expression, result) => expect(calculate(expression)).toBe(result))

  test.each([
    ['1/0', 'division by zero'],
    ['1/0.0', 'float division by zero'],
    ['1,000', 'Invalid characters in expression'],
    ['1/0 +', 'invalid syntax (<string>, line 1)'],
    ['(1 + 2', "'(' was never closed (<string>, line 1)"],
    ['2(3)', "'int' object is not callable"],
    ['9**9**9', 'int too large to convert to float'],
  ])('%s fails', (expression, message) => expect(() => calculate(expression)).toThrow(new Error(message)))
})
