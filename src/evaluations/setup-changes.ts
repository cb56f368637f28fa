// What differs between two plans, as far as one model's episodes go.

import { oneOf, quote } from '../core/errors.ts'
import type { Pin, Plan, Settings } from '../core/plan.ts'
import type { ModelSpec } from '../models/spec.ts'
import { membersOf } from '../routing/kinds.ts'
import { canonical } from '../routing/pins.ts'
import { judgeAndUserOf } from './plan.ts'

/** These change when an episode runs or what its model is called, and never how it goes. */
const NEUTRAL_MODEL_SETTINGS = ['maxConcurrency', 'timeoutSeconds', 'family', 'label']

function differingFields(before: object, now: object, ignored: string[]): string[] {
  const [first, second] = [new Map(Object.entries(before)), new Map(Object.entries(now))]
  const names = new Set([...first.keys(), ...second.keys()])
  return [...names].filter(
    (name) => !ignored.includes(name) && canonical(first.get(name)) !== canonical(second.get(name)),
  )
}

export function findPin({ pins }: Pick<Plan, 'pins'>, id: string): Pin | undefined {
  return Object.hasOwn(pins, id) ? pins[id] : undefined
}

/** The pins of all that an episode of this model may call: itself, the judge, the user and their members. */
export function pinsCalledBy(plan: Plan, model: string): Pin[] {
  const ids = new Set([model, ...judgeAndUserOf(plan.settings)])
  // A set's loop also visits what is added during it.
  for (const id of ids) {
    const pin = findPin(plan, id)
    for (const member of pin ? membersOf(pin.spec as ModelSpec) : []) ids.add(member)
  }
  return [...ids].flatMap((id) => findPin(plan, id) ?? [])
}

/** The nth variant is the same however many there are, and the seed does nothing without variants. */
function effectiveSettings({ variants, seed, ...others }: Settings): object {
  return { ...others, variants: variants !== undefined, seed: variants === undefined ? undefined : seed }
}

function fieldsOfPin({ spec, policyVersion, price, documentsDigest }: Pin): object {
  return { ...spec, policy: policyVersion, price, documents: documentsDigest }
}

/** The first change that bears on this model's episodes, as the start of a sentence. `ignored` names settings. */
export function findSetupChange(before: Plan, now: Plan, model: string, ignored: string[] = []): string | undefined {
  const [earlier, present] = [effectiveSettings(before.settings), effectiveSettings(now.settings)]
  const settings = differingFields(earlier, present, ['concurrency', ...ignored])
  if (settings.length > 0) return `the evaluation's ${oneOf(settings)} changed`
  for (const pin of pinsCalledBy(now, model)) {
    const { id } = pin.spec
    const earlierPin = findPin(before, id)
    if (!earlierPin) return `${quote(id)} was not in that evaluation`
    // A conductor reads its experts' cards, and nothing reads the evaluated model's own.
    const neutral = [...NEUTRAL_MODEL_SETTINGS, ...ignored, ...(id === model ? ['card'] : [])]
    const fields = differingFields(fieldsOfPin(earlierPin), fieldsOfPin(pin), neutral)
    if (fields.length > 0) return `the ${oneOf(fields)} of ${quote(id)} changed`
  }
  return undefined
}
