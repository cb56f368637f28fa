import type { PolicyView } from '../../api/routers.ts'
import { formatUsd } from '../../core/money.ts'
import { weightsOf } from '../../core/preferences.ts'
import { formatRate } from '../../core/rates.ts'
import {
  type CurvePoint,
  type HeldOut,
  type PolicySummary,
  showsGain,
  type Versioned,
} from '../../routing/router/summary.ts'
import { describeDesign, describeSaving } from '../../scoring/savings/wording.ts'
import { table } from '../output.ts'

const points = (rate: number): string => formatRate(rate, 1)

function measured({ score, interval, costUsd }: HeldOut['models'][number] | CurvePoint): string[] {
  return [points(score), interval.map(points).join('–'), formatUsd(costUsd)]
}

/** Presets are marked only on a curve that the router uses. */
function curveTable(title: string, heldOut: HeldOut): string {
  const { curve, models } = heldOut
  const presets: Record<string, CurvePoint> = showsGain(heldOut) ? heldOut.presets : {}
  const ratioOf = ({ preferences }: CurvePoint): number => preferences.cost / preferences.outcome
  const namesOf = (point: CurvePoint): string[] =>
    Object.entries(presets).flatMap(([name, preset]) => (ratioOf(preset) === ratioOf(point) ? [name] : []))
  const worthALine = (point: CurvePoint, index: number): boolean =>
    namesOf(point).length > 0 || curve.length < 12 || index % 5 === 0
  const routings = curve.filter(worthALine).map((point) => {
    const { outcome, cost } = point.preferences
    return [`outcome ${outcome}, cost ${cost}`, ...measured(point), points(point.mixScore), namesOf(point).join(', ')]
  })
  const singles = models
    .toSorted((a, b) => b.costUsd - a.costUsd)
    .map((single) => [`${single.model} alone`, ...measured(single), '', ''])
  return table([title, '>Score', '>95% interval', '>Cost a task', '>Random mix', 'Preset'], [...routings, ...singles])
}

function chainTable({ chain = [], saving }: PolicySummary): string {
  const rows = chain.map((model, place) => [place + 1, model, `${formatRate(saving?.chosen?.asked?.[place] ?? 1)}%`])
  return table(['>Place', 'Model', '>Asked on'], rows)
}

export function describePolicy(policy: PolicySummary): string {
  const { verdict, heldOut, knownTasks, chain, saving, warnings } = policy
  const tables = [
    chain && chainTable(policy),
    heldOut && curveTable('Held-out tasks', heldOut),
    knownTasks && curveTable('New draws of known tasks', knownTasks),
  ]
  return [...tables, verdict, !chain && saving && describeSaving(saving), ...warnings].filter(Boolean).join('\n\n')
}

/** A policy of release 0.1.0, which stored no `singles`, cannot tell whether a request is like those in training. */
const routesEveryRequest = ({ useInstead, singles }: PolicySummary): boolean => !useInstead && !singles

const UNLESS = 'unless it fails, a constraint rules it out, or other preferences choose another.'

function behaviourOf(policy: PolicySummary | undefined): string {
  if (!policy) return 'It goes by prices and results.'
  const { useInstead, knownTasks } = policy
  if (routesEveryRequest(policy)) return 'The policy chooses a model for each request.'
  if (!useInstead) return 'The policy routes requests like those in training. Any other goes to a single model.'
  return showsGain(knownTasks)
    ? `The policy routes requests like the tasks that it learnt from. Any other goes to ${useInstead}, ${UNLESS}`
    : `Every request goes to ${useInstead}, ${UNLESS}`
}

/** An automatic choice of a single model is a router whose only weight is on that model. */
function pinnedBehaviour(settings: Versioned | undefined): string | undefined {
  const { outcome, cost, latency, tools = {} } = weightsOf(settings?.preferences)
  const [model, ...others] = Object.keys(tools)
  const isPinned = model !== undefined && others.length === 0 && outcome + cost + latency === 0
  return isPinned ? `Every request goes to ${model}, ${UNLESS}` : undefined
}

function describeCascade(id: string, { models, accept = 'agree' }: Versioned, policy: PolicyView | undefined): string {
  const chain = policy?.chain ?? models
  const design = describeDesign({ kind: chain.length === 1 ? 'single' : accept, models: chain })
  const header =
    accept === 'verify' && chain.length > 1
      ? '\nIn the proxy, run your check and send x-rostrum-attempt to choose the member.'
      : ''
  return `${id} now uses ${policy ? `version ${policy.version}` : 'no trained chain'}: ${design}.${header}`
}

/** What a router or a cascade will do from here on. */
export function describeModel(id: string, settings: Versioned | undefined, policy: PolicyView | undefined): string {
  if (settings?.accept) return describeCascade(id, settings, policy)
  const preferences = settings?.preferences
    ? `the preferences ${JSON.stringify(settings.preferences)}`
    : 'no default preferences'
  const version = policy ? `version ${policy.version} of its policy` : 'no policy'
  const behaviour = pinnedBehaviour(settings) ?? behaviourOf(policy)
  return `${id} now uses ${version}, with ${settings?.models.join(', ')} and ${preferences}.\n${behaviour}`
}

function gainOf({ heldOut, chain, saving }: PolicySummary): string {
  if (chain) return saving?.chosen ? `${formatRate(1 - saving.chosen.costShare)}% saved` : 'no saving'
  return heldOut ? `${points(heldOut.gain)} (${heldOut.gainInterval.map(points).join(' to ')})` : 'unknown'
}

function routesBy(policy: PolicySummary): string {
  const { useInstead, knownTasks, chain, settings } = policy
  if (chain && chain.length > 1) return `${settings?.accept}: ${chain.join(' → ')}`
  if (!useInstead) return routesEveryRequest(policy) ? 'policy' : 'policy on familiar requests, else one model'
  return showsGain(knownTasks) ? `policy on known tasks, else ${useInstead}` : `${useInstead} alone`
}

export function policyTable(policies: readonly PolicyView[]): string {
  const rows = policies.map((policy) => {
    const { version, active, createdAt, source, tasks } = policy
    return [
      `${version}${active ? ' (in use)' : ''}`,
      createdAt.slice(0, 16).replace('T', ' '),
      source,
      tasks,
      gainOf(policy),
      routesBy(policy),
    ]
  })
  return table(['Version', 'Trained (UTC)', 'From', '>Tasks', '>Gain on held-out tasks', 'Routes by'], rows)
}
