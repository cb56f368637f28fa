// Brings the many spellings of LaTeX and Unicode down to one each.

const SUPERSCRIPTS = /[⁰¹²³⁴-⁹⁺⁻]+/g

/** Commands that change only how their argument looks. */
const STYLE = /\\(?:text(?:bf|it|rm|tt|normal)?|math(?:rm|bf|it|sf)|mbox|operatorname|boldsymbol|boxed|fbox) ?\{/

const MAX_STYLES = 50

const SPELLINGS: [spelling: RegExp, plain: string][] = [
  [/\\\\(?![a-z]{2})/g, ' ; '],
  [/\\(?:left|right|[bB]igg?[lr]?|displaystyle)(?![a-z])|\\[()[\]!]/g, ''],
  [/\\[,;: ]|\\q?quad|~/g, ' '],
  [/\{,\}/g, ','],
  [/\\([$%#_])/g, '$1'],
  [/\\[dtc](frac|binom)/g, '\\$1'],
  [/\\(?:cdot|times)(?![a-z])|[×·⋅]|(?<=\d) x (?=10\^)/g, '*'],
  [/\\div|÷/g, '/'],
  [/(?<=[\w)])\*\*(?=[\w(-])/g, '^'],
  [/\^ ?\{ ?\\circ ?\}|\^ ?\\circ|\\degree|º/g, '°'],
  [/\\leq?(?:slant)?(?![a-z])|<=/g, '≤'],
  [/\\geq?(?:slant)?(?![a-z])|>=/g, '≥'],
  [/\\(?:approx|simeq)/g, '≈'],
  [/\\pm|\+\/-/g, '±'],
  [/\\pi(?![a-z])/g, 'π'],
  [/\\infty/g, '∞'],
  [/\\cup/g, '∪'],
  [/\\in(?![a-z])/g, '∈'],
  [/\\langle|⟨/g, '('],
  [/\\rangle|⟩/g, ')'],
  [/√/g, '\\sqrt '],
]

/** The index of the brace that closes the group whose content starts at `start`, or -1. */
export function closingBrace(text: string, start: number): number {
  let depth = 1
  for (let index = start; index < text.length; index++) {
    const character = text[index]
    if (character === '\\') index++
    else if (character === '{') depth++
    else if (character === '}' && --depth === 0) return index
  }
  return -1
}

function withoutStyles(text: string, stylesLeft = MAX_STYLES): string {
  const style = STYLE.exec(text)
  if (!style || stylesLeft === 0) return text
  const start = style.index + style[0].length
  const end = closingBrace(text, start)
  if (end < 0) return text
  return withoutStyles(`${text.slice(0, style.index)} ${text.slice(start, end)}${text.slice(end + 1)}`, stylesLeft - 1)
}

/** Dollar signs in pairs enclose mathematics, unless the second starts an amount, as in "$5 to $6". */
function withoutDollarPairs(text: string): string {
  return text.replaceAll('$$', '').replace(/(?<!\\)\$((?:[^$\\]|\\.)+)\$(?!\d)/g, '$1')
}

export function plainLatex(text: string): string {
  const bare = withoutStyles(withoutDollarPairs(text))
  return SPELLINGS.reduce((rest, [spelling, plain]) => rest.replace(spelling, plain), bare)
    .replace(SUPERSCRIPTS, (raised) => `^{${raised.normalize('NFKC').replace('−', '-')}}`)
    .replace(/[¼-¾⅐-⅞]/g, (fraction) => `\\frac{${fraction.normalize('NFKC').replace('⁄', '}{')}}`)
    .replace(/ +/g, ' ')
    .trim()
}
