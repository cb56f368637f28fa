// How pages name a key, given only its id or its row of usage.

import type { KeyView, UsageView } from './api-types.ts'
import type { Choice } from './fields.ts'

export function keyNameOf({ group, key }: Pick<UsageView, 'group' | 'key'>): string {
  if (!key) return group === 'admin' ? 'Admin key' : group
  return key.revoked ? `${key.name} (revoked)` : key.name
}

export function keyNameById(usage: UsageView[], id: string): string {
  return keyNameOf(usage.find(({ group }) => group === id) ?? { group: id })
}

/** The keys that have made calls, and any others that the viewer may list. */
export function keyChoices(usage: UsageView[], keys: KeyView[] = []): Choice[] {
  const names = new Map(usage.map((row) => [row.group, keyNameOf(row)]))
  for (const { id, name } of keys) names.set(id, name)
  return [{ value: '', label: 'All keys' }, ...[...names].map(([value, label]) => ({ value, label }))]
}

/** The stretch of time that a key's `spentUsd` is for. */
export function budgetPeriodText({ budgetPeriod }: KeyView): string {
  return budgetPeriod ? { day: 'today', month: 'this month' }[budgetPeriod] : 'in all'
}
