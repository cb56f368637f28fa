// What several pages say of a model.

import { stringOf } from '../../../src/core/json.ts'
import { formatUsd } from '../../../src/core/money.ts'
import { capitalise } from '../../components/format.ts'
import type { ModelView } from '../api-types.ts'
import { pathOf } from '../paths.ts'
import type { Subheading } from '../viewer.ts'

/** The models that a composite calls. Any other model has none. */
export function membersOf({ conductor, models, control, candidate }: ModelView): string[] {
  return [conductor, models, control, candidate].flat().filter((id) => typeof id === 'string')
}

export const isLeaf = ({ kind }: ModelView): boolean => kind === 'endpoint' || kind === 'device'

/** A provider's model answers to its id without being registered, and then has no settings to change. */
export const isRegistered = ({ created }: ModelView): boolean => created > 0

export const labelOf = ({ label }: ModelView): string => stringOf(label)

export function priceText(model: ModelView): string {
  const { kind, scripted, price, priceSource } = model
  if (scripted) return 'Scripted, free'
  if (!isLeaf(model)) return capitalise(kind)
  if (!price) return 'No price'
  if (priceSource === 'self-hosted') return 'Self-hosted, free'
  return `${formatUsd(price.input)} in, ${formatUsd(price.output)} out${priceSource === 'list' ? ' (list)' : ''}`
}

/** The heading of a page below a model's own. */
export function under({ id }: ModelView, title: string): Subheading {
  return { section: 'models', title, parent: { title: id, href: pathOf('models', id) } }
}
