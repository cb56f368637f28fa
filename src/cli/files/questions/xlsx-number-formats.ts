// A spreadsheet may store 6 and show 06, or store 0.5 and show 50%. The xlsx reader gives only what is stored.
import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate'
import { format as formatNumber, getFormatInfo } from 'numfmt'

const BUILT_IN_FORMATS: [id: string, code: string][] = [
  ['9', '0%'],
  ['10', '0.00%'],
  ['17', 'mmm-yy'],
  ['18', 'h:mm AM/PM'],
  ['19', 'h:mm:ss AM/PM'],
  ['20', 'h:mm'],
  ['21', 'h:mm:ss'],
  ['45', 'mm:ss'],
  ['46', '[h]:mm:ss'],
]

const MONTH_AND_YEAR = /^(m{1,4}[ ./-]+y{2,4}|y{2,4}[ ./-]+m{1,4})$/i

/** A workbook may count its days from 1904 instead of 1900. */
const DAYS_FROM_1900_TO_1904 = 1462

const NUMBER_CELL = /<c ([^<>]*[^/<>])>(?:<f[^<>]*\/>|<f[^<>]*>[^<]*<\/f>)?<v>([^<]+)<\/v><\/c>/g

/** A spreadsheet shows 15 digits, and stores 0.3 as 0.30000000000000004. */
export function withoutFloatError(stored: string): string {
  return /^-?\d+$/.test(stored) ? stored : String(Number(Number(stored).toPrecision(15)))
}

function attribute(tag: string, name: string): string | undefined {
  return tag.match(new RegExp(`\\b${name}="([^"]*)"`))?.[1]
}

/** The number format of each cell style, by the style's index. */
function formatsIn(styles: string): (string | undefined)[] {
  const custom = (styles.match(/<numFmt [^>]*>/g) ?? []).map(
    (tag) => [attribute(tag, 'numFmtId'), attribute(tag, 'formatCode')] as const,
  )
  const codes = new Map([...BUILT_IN_FORMATS, ...custom])
  const cellStyles = styles.match(/<cellXfs.*<\/cellXfs>/s)?.[0].match(/<xf\b[^>]*>/g) ?? []
  return cellStyles.map((tag) => codes.get(attribute(tag, 'numFmtId')))
}

/** What a cell shows, if that differs in meaning from the stored number. */
function shownText(stored: string, dayOffset: number, format = ''): string | undefined {
  if (/^0{2,}$/.test(format) && /^\d+$/.test(stored)) return stored.padStart(format.length, '0')
  if (/^[#0.,\\ ]+%$/.test(format)) return `${withoutFloatError(String(Number(stored) * 100))}%`
  // Times and months are stored as counts of days, which the xlsx reader would turn into whole dates.
  const days = Number(stored)
  const code = format.replace(/^\[\$[^\]]*\]|;@$|\\/g, '')
  if (MONTH_AND_YEAR.test(code)) return formatNumber('mmmm yyyy', days + dayOffset)
  const isTime = /^[^&]*:/.test(code) && days >= 0 && getFormatInfo(code).type === 'time'
  return isTime ? formatNumber(code, days) : undefined
}

/** The workbook, with text in place of each number that is shown with leading zeros, or as a percentage, a time or a month. */
export function withShownNumbers(bytes: Buffer): Buffer {
  const files = unzipSync(bytes, { filter: ({ name }) => !name.startsWith('xl/media/') })
  const formats = formatsIn(strFromU8(files['xl/styles.xml'] ?? new Uint8Array()))
  const workbook = strFromU8(files['xl/workbook.xml'] ?? new Uint8Array())
  const dayOffset = /\bdate1904="(1|true)"/.test(workbook) ? DAYS_FROM_1900_TO_1904 : 0

  function asText(cell: string, attributes: string, stored: string): string {
    const isNumber = (attribute(attributes, 't') ?? 'n') === 'n'
    const text = isNumber ? shownText(stored, dayOffset, formats[Number(attribute(attributes, 's') ?? 0)]) : undefined
    return text === undefined ? cell : `<c ${attributes.replace(/\bt="n"/, '')} t="str"><v>${text}</v></c>`
  }
  for (const [name, content] of Object.entries(files)) {
    if (/^xl\/worksheets\/[^/]+\.xml$/.test(name))
      files[name] = strToU8(strFromU8(content).replace(NUMBER_CELL, asText))
  }
  return Buffer.from(zipSync(files, { level: 0 }))
}
