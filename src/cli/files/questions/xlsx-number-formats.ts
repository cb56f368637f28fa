// A spreadsheet may store 6 and show 06, or store 0.5 and show 50%. The xlsx reader gives only what is stored.
import { epochOf, shownTime } from './xlsx-time-formats.ts'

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
function shown(stored: string, epoch: number, format = ''): string | undefined {
  if (/^0{2,}$/.test(format) && /^\d+$/.test(stored)) return stored.padStart(format.length, '0')
  if (/^[#0.,\\ ]+%$/.test(format)) return `${withoutFloatError(String(Number(stored) * 100))}%`
  return shownTime(Number(stored), format, epoch)
}

/** The workbook, with text in place of each number that is shown with leading zeros, or as a percentage, a time or a month. */
export async function withShownNumbers(bytes: Buffer): Promise<Buffer> {
  const { unzipSync, zipSync, strFromU8, strToU8 } = await import('fflate')
  const files = unzipSync(bytes, { filter: ({ name }) => !name.startsWith('xl/media/') })
  const formats = formatsIn(strFromU8(files['xl/styles.xml'] ?? new Uint8Array()))
  const epoch = epochOf(strFromU8(files['xl/workbook.xml'] ?? new Uint8Array()))

  function asText(cell: string, attributes: string, stored: string): string {
    const isNumber = (attribute(attributes, 't') ?? 'n') === 'n'
    const text = isNumber ? shown(stored, epoch, formats[Number(attribute(attributes, 's') ?? 0)]) : undefined
    return text === undefined ? cell : `<c ${attributes.replace(/\bt="n"/, '')} t="str"><v>${text}</v></c>`
  }
  for (const [name, content] of Object.entries(files)) {
    if (/^xl\/worksheets\/[^/]+\.xml$/.test(name))
      files[name] = strToU8(strFromU8(content).replace(NUMBER_CELL, asText))
  }
  return Buffer.from(zipSync(files, { level: 0 }))
}
