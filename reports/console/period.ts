// The stretches of days that spending is shown for. Days are in UTC, as the ledger's are.

const DAY_MS = 86_400_000

export const PERIOD_TITLES = { '7': 'Last 7 days', '30': 'Last 30 days', '90': 'Last 90 days', month: 'This month' }

export interface Period {
  name: keyof typeof PERIOD_TITLES
  /** Each as `2027-01-31`. The last is today. */
  days: string[]
}

export function periodOf(wanted: string | undefined, now: number): Period {
  const name = (wanted && Object.hasOwn(PERIOD_TITLES, wanted) ? wanted : '30') as Period['name']
  const length = name === 'month' ? new Date(now).getUTCDate() : Number(name)
  const times = Array.from({ length }, (_, index) => now - (length - 1 - index) * DAY_MS)
  return { name, days: times.map((time) => new Date(time).toISOString().slice(0, 10)) }
}
