// The table of model kinds. Other code asks the table about a model, and never branches on its `kind`.

import type { z } from 'zod'
import type { ModelFacts } from '../../reports/snapshot.ts'
import type { TrialSnapshot } from '../../reports/trial/snapshot.ts'
import type { Price } from '../core/call.ts'
import { ApiError, quote } from '../core/errors.ts'
import type { Pin, Settings } from '../core/plan.ts'
import { baselineModel } from '../models/baselines.ts'
import { deviceModel } from '../models/device.ts'
import { endpointFromRegistration, endpointModel } from '../models/endpoint.ts'
import { DEFAULT_OUTPUT_CAP, type Model } from '../models/model.ts'
import { outputCapOf, publicParams } from '../models/params.ts'
import { FREE, leafTariff } from '../models/prices.ts'
import type { SpecWithKey } from '../models/spec.ts'
import {
  type CascadeSpec,
  cascadeSpecSchema,
  deviceSpecSchema,
  endpointRegistrationSchema,
  type LeafSpec,
  type ModelRecord,
  type ModelSpec,
  orchestratorSpecSchema,
  routerSpecSchema,
  trialSpecSchema,
} from '../models/spec.ts'
import type { Tariff } from '../models/tariff.ts'
import type { ModelRow } from '../store/models.ts'
import { deletePolicies } from '../store/policies.ts'
import type { Store } from '../store/store.ts'
import { chainOf, recordedShares } from './cascade/chain.ts'
import { cascadeModel } from './cascade/model.ts'
import { orchestratorModel } from './orchestrator/model.ts'
import { checkOrchestrator } from './orchestrator/registration.ts'
import { routerModel } from './router/model.ts'
import { followsTrackRecords } from './router/repeatable.ts'
import type { PolicySummary } from './router/summary.ts'
import type { Services } from './services.ts'
import { trialModel } from './trial/model.ts'
import { checkTrial, openTrial, removeTrials } from './trial/rows.ts'
import { trialSnapshot } from './trial/snapshot.ts'

export type KindName = ModelSpec['kind']
type SpecOf<Name extends KindName> = Extract<ModelSpec, { kind: Name }>

export interface Kind<Spec extends ModelSpec> {
  /** The body that registers one. A kind that is built in has none. */
  schema?: z.ZodObject
  /** For a kind whose registration is not already its settings. It takes what `schema` has parsed. */
  fromRegistration?(registration: object): SpecWithKey<Spec>
  create(record: ModelRecord<Spec>): Model
  /** Its price. A composite has none of its own. */
  tariff?(spec: Spec): Promise<Tariff | null>
  /** The ids of the models that it may call. */
  members?(spec: Spec): string[]
  /** The members that may take a request's first call. It can answer if any of them can. Default: all. */
  firstMembers?(spec: Spec): string[]
  /** Whether one turn may pay for a whole reply from each member. */
  mayAskAll?: true
  /** The share of requests that each member is asked, where that has been recorded. A router prices it by these. */
  recordedShares?(store: Store, record: ModelRecord<Spec>): Promise<Map<string, number> | undefined>
  /** The ids of the registered tools that it may call. */
  tools?(spec: Spec): string[]
  /** Its settings with more tools, for a kind that calls tools itself. */
  addTools?(spec: Spec, ids: string[]): Spec
  /** Refuses, at registration, settings that could not work. */
  check?(store: Store, spec: Spec): Promise<void>
  /** Whether its choices follow its members' track records, which move with every call and episode. */
  followsTrackRecords?(spec: Spec, policy: PolicySummary | undefined, settings: Settings): boolean
  /** Whether it can be evaluated only where a check says which episodes to accept. */
  needsCheck?(spec: Spec): boolean
  /** Whether it dials in, and so gets a connect token. */
  connects?: true
  /** What the API shows of its present state. A model that needs no registration has no row. */
  status?(services: Services, id: string, row: ModelRow | undefined): Promise<ModelStatus>
  /** How its arms compare on live episodes. */
  trial?(services: Services, spec: Spec): Promise<TrialSnapshot>
  /** What a report may say of it. A setting is private until it is named here. */
  facts?(spec: Spec, pin: Pin, settings: Settings): Partial<ModelFacts>
  /** Runs after it is registered or changed. */
  onSave?(services: Services, spec: Spec): Promise<unknown>
  /** Cleans up after its row is deleted. */
  onRemove?(services: Services, id: string): Promise<void>
}

export interface ModelStatus {
  hasApiKey?: boolean
  online?: boolean
  policyVersion?: number | null
  chain?: string[]
}

function leafFacts({ local, params }: LeafSpec, _pin: Pin, settings: Settings): Partial<ModelFacts> {
  // The output cap has a field of its own.
  const { max_tokens, max_completion_tokens, ...shown } = publicParams(params)
  const maxOutputTokens = settings.maxOutputTokens ?? outputCapOf(params) ?? DEFAULT_OUTPUT_CAP
  return { local, params: shown, maxOutputTokens }
}

// Composites look their members up here, so the imports form a cycle. Arrow functions put off their use until a call.
export const KINDS: { [Name in KindName]: Kind<SpecOf<Name>> } = {
  endpoint: {
    schema: endpointRegistrationSchema,
    fromRegistration: endpointFromRegistration,
    create: endpointModel,
    tariff: leafTariff,
    status: async (_services, _id, row) => ({ hasApiKey: Boolean(row?.sealedKey) }),
    facts: leafFacts,
  },
  device: {
    schema: deviceSpecSchema,
    create: deviceModel,
    tariff: leafTariff,
    connects: true,
    status: async ({ devices }, id) => ({ online: await devices.isOnline(id) }),
    facts: leafFacts,
    onRemove: ({ devices }, id) => devices.disconnect(id),
  },
  baseline: {
    create: baselineModel,
    tariff: async () => FREE,
  },
  router: {
    schema: routerSpecSchema,
    create: (record) => routerModel(record),
    members: ({ models }) => models,
    followsTrackRecords: (spec, policy, settings) =>
      followsTrackRecords(spec.models, policy, settings.preferences ?? spec.preferences),
    status: async (_services, _id, row) => ({ policyVersion: row?.policyVersion ?? null }),
    facts: ({ models, preferences }, pin) => ({
      members: models,
      preferences,
      policyVersion: pin.policyVersion ?? undefined,
    }),
    onRemove: ({ store }, id) => deletePolicies(store, id),
  },
  cascade: {
    schema: cascadeSpecSchema,
    create: (record) => cascadeModel(record),
    members: ({ models }) => models,
    mayAskAll: true,
    needsCheck: ({ accept }) => accept === 'verify',
    recordedShares: (store, record) => recordedShares(store, record),
    async status({ store }, _id, row) {
      if (!row) return {}
      const { policyVersion } = row
      return { policyVersion, chain: await chainOf(store, { spec: row.spec as CascadeSpec, policyVersion }) }
    },
    facts: ({ models, accept }, pin) => ({ members: models, accept, policyVersion: pin.policyVersion ?? undefined }),
    onRemove: ({ store }, id) => deletePolicies(store, id),
  },
  orchestrator: {
    schema: orchestratorSpecSchema,
    create: (record) => orchestratorModel(record),
    members: ({ conductor, models }) => [conductor, ...models],
    firstMembers: ({ conductor }) => [conductor],
    tools: ({ tools }) => tools,
    addTools: (spec, ids) => ({ ...spec, tools: [...spec.tools, ...ids] }),
    check: (store, spec) => checkOrchestrator(store, spec),
    facts: ({ models, preferences, conductor }) => ({ members: models, preferences, conductor }),
  },
  trial: {
    schema: trialSpecSchema,
    create: (record) => trialModel(record),
    members: ({ control, candidate }) => [control, candidate],
    firstMembers: ({ control }) => [control],
    check: (store, spec) => checkTrial(store, spec),
    trial: async (services, spec) => trialSnapshot(services, await openTrial(services, spec)),
    facts: ({ control, candidate, share }) => ({ members: [share === 1 ? candidate : control] }),
    onSave: (services, spec) => openTrial(services, spec),
    onRemove: (services, id) => removeTrials(services, id),
  },
}

export function kindOf(spec: ModelSpec): Kind<ModelSpec> {
  return KINDS[spec.kind]
}

export function createModel(record: ModelRecord): Model {
  return kindOf(record.spec).create(record)
}

export function membersOf(spec: ModelSpec): string[] {
  return kindOf(spec).members?.(spec) ?? []
}

export function toolIdsOf(spec: ModelSpec): string[] {
  return kindOf(spec).tools?.(spec) ?? []
}

export async function tariffOf(spec: ModelSpec): Promise<Tariff | null> {
  return kindOf(spec).tariff?.(spec) ?? null
}

/** The price of a short prompt. */
export async function priceOf(spec: ModelSpec): Promise<Price | null> {
  return (await tariffOf(spec))?.(0) ?? null
}

/** For a route that serves one kind alone. */
export function requireKind<Name extends KindName>(
  spec: ModelSpec,
  kind: Name,
  param: string,
  remedy: string,
): SpecOf<Name> {
  if (spec.kind === kind) return spec as SpecOf<Name>
  const message = `${quote(spec.id)} is of the kind ${spec.kind}, not a ${kind}. ${remedy}`
  throw new ApiError(422, `not_a_${kind}`, message, param)
}
