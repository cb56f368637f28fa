import type { PolicyView } from '../../api/routers.ts'
import { formatUsd } from '../../core/money.ts'
import { formatRate } from '../../core/rates.ts'
import {
  type CurvePoint,
  type HeldOut,
  type PolicySummary,
  showsGain,
  type Versioned,
} from '../../routing/router/summary.ts'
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

export function describePolicy({ verdict, heldOut, knownTasks, warnings }: PolicySummary): string {
  const tables = [
    heldOut && curveTable('Held-out tasks', heldOut),
    knownTasks && curveTable('New draws of known tasks', knownTasks),
  ]
  return [...tables, verdict, ...warnings].filter(Boolean).join('\n\n')
}

/** A policy of release 0.1.0, which stored no `singles`, cannot tell whether a request is like those in training. */
const routesEveryRequest = ({ useInstead, singles }: PolicySummary): boolean => !useInstead && !singles

function behaviourOf(policy: PolicySummary | undefined): string {
  if (!policy) return 'It goes by prices and results.'
  const { useInstead, knownTasks } = policy
  if (routesEveryRequest(policy)) return 'The policy chooses a model for each request.'
  if (!useInstead) return 'The policy routes requests like those in training. Any other goes to a single model.'
  const unless = 'unless it fails, a constraint rules it out, or other preferences choose another.'
  return showsGain(knownTasks)
    ? `The policy routes requests like the tasks that it learnt from. Any other goes to ${useInstead}, ${unless}`
    : `Every request goes to ${useInstead}, ${unless}`
}

/** What a router will do from here on. */
export function describeRouter(id: string, settings: Versioned | undefined, policy: PolicyView | undefined): string {
  const preferences = settings?.preferences
    ? `the preferences ${JSON.stringify(settings.preferences)}`
    : 'no default preferences'
  const version = policy ? `version ${policy.version} of its policy` : 'no policy'
  return `${id} now uses ${version}, with ${settings?.models.join(', ')} and ${preferences}.\n${behaviourOf(policy)}`
}

function routesBy(policy: PolicySummary): string {
  const { useInstead, knownTasks } = policy
  if (!useInstead) return routesEveryRequest(policy) ? 'policy' : 'policy on familiar requests, else one model'
  return showsGain(knownTasks) ? `policy on known tasks, else ${useInstead}` : `${useInstead} alone`
}

export function policyTable(policies: readonly PolicyView[]): string {
  const rows = policies.map((policy) => {
    const { version, active, createdAt, source, tasks, heldOut } = policy
    return [
      `${version}${active ? ' (in use)' : ''}`,
      createdAt.slice(0, 16).replace('T', ' '),
      source,
      tasks,
      heldOut ? `${points(heldOut.gain)} (${heldOut.gainInterval.map(points).join(' to ')})` : 'unknown',
      routesBy(policy),
    ]
  })
  return table(['Version', 'Trained (UTC)', 'From', '>Tasks', '>Gain on held-out tasks', 'Routes by'], rows)
}
