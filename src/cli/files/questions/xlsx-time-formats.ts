// A spreadsheet stores 16:45 and March 1987 as counts of days, which the xlsx reader would turn into whole dates.

const SECONDS_A_DAY = 86_400
const CLOCK = /^(?:(?<hours>hh?|\[hh?\]):)?mm?(?<seconds>:ss)?(?<half> ?am\/pm)?$/
const MONTH = /^(m{1,4}[ ./-]+y{2,4}|y{2,4}[ ./-]+m{1,4})$/

const months = new Intl.DateTimeFormat('en-US', { month: 'long', year: 'numeric', timeZone: 'UTC' })
const twoDigits = (value: number): string => String(value).padStart(2, '0')

/** The moment from which a workbook counts its days. */
export function epochOf(workbook: string): number {
  return /\bdate1904="(1|true)"/.test(workbook) ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, 30)
}

function clock(days: number, { hours, seconds, half }: Record<string, string | undefined>): string {
  const total = Math.round(days * SECONDS_A_DAY)
  const tail = seconds ? `:${twoDigits(total % 60)}` : ''
  const minute = `${twoDigits(Math.floor(total / 60) % 60)}${tail}`
  if (!hours) return minute
  const elapsed = Math.floor(total / 3600)
  const hour = hours.startsWith('[') ? elapsed : elapsed % 24
  if (half) return `${hour % 12 || 12}:${minute} ${hour < 12 ? 'AM' : 'PM'}`
  return `${hours.includes('hh') ? twoDigits(hour) : hour}:${minute}`
}

/** A cell whose format shows only a time, or only a month and its year. */
export function shownTime(days: number, format: string, epoch: number): string | undefined {
  const code = format.replace(/^\[\$[^\]]*\]|;@$|\\/g, '').toLowerCase()
  if (MONTH.test(code)) return months.format(epoch + days * SECONDS_A_DAY * 1000)
  const parts = code.includes(':') ? code.match(CLOCK)?.groups : undefined
  return parts && days >= 0 ? clock(days, parts) : undefined
}
