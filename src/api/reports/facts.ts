import { DEFAULT_OUTPUT_CAP } from '../../models/model.ts'
import { publicParams } from '../../models/public-params.ts'
import type { ModelSpec } from '../../models/spec.ts'
import { outputCapOf } from '../../models/wire/request.ts'
import type { Pin, Plan } from '../../scoring/plan.ts'
import type { ModelFacts } from '../../scoring/snapshot.ts'

/** What may be said of a model, field by field, so that a new setting is private until it is named here. */
export function factsOf(pin: Pin, { settings }: Plan): ModelFacts {
  const spec = pin.spec as ModelSpec
  const { price, priceList, pinnedAt, policyVersion } = pin
  const common = { id: spec.id, kind: spec.kind, family: spec.family, price, priceList, pricedAt: pinnedAt }
  switch (spec.kind) {
    case 'baseline':
      return common
    case 'router':
      return {
        ...common,
        members: spec.models,
        preferences: spec.preferences,
        policyVersion: policyVersion ?? undefined,
      }
    case 'orchestrator':
      return { ...common, members: spec.models, preferences: spec.preferences, conductor: spec.conductor }
    default: {
      // The output cap has a field of its own.
      const { max_tokens, max_completion_tokens, ...params } = publicParams(spec.params)
      const maxOutputTokens = settings.maxOutputTokens ?? outputCapOf(spec.params) ?? DEFAULT_OUTPUT_CAP
      return { ...common, local: spec.local, params, maxOutputTokens }
    }
  }
}
