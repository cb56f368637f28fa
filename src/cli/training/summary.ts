import type { PolicyView } from '../../api/routing/policies.ts'
import type { CurvePoint, HeldOut, PolicySummary } from '../../routing/router/summary.ts'
import { formatUsd } from '../../scoring/money.ts'
import { table } from '../output.ts'

const points = (rate: number): string => (100 * rate).toFixed(1)

function measured({ score, interval, costUsd }: HeldOut['models'][number] | CurvePoint): string[] {
  return [points(score), interval.map(points).join('–'), formatUsd(costUsd)]
}

function curveTable({ curve, models, presets }: HeldOut): string {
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
  return table(
    ['Held out', '>Score', '>95% interval', '>Cost a task', '>Random mix', 'Preset'],
    [...routings, ...singles],
  )
}

export function describePolicy({ verdict, heldOut, warnings }: PolicySummary): string {
  return [heldOut && curveTable(heldOut), verdict, ...warnings].filter(Boolean).join('\n\n')
}

export function policyTable(policies: readonly PolicyView[]): string {
  const rows = policies.map(({ version, active, createdAt, source, tasks, heldOut }) => [
    `${version}${active ? ' (in use)' : ''}`,
    createdAt.slice(0, 16).replace('T', ' '),
    source,
    tasks,
    heldOut ? `${points(heldOut.gain)} (${heldOut.gainInterval.map(points).join(' to ')})` : 'unknown',
  ])
  return table(['Version', 'Trained (UTC)', 'From', '>Tasks', '>Gain over a random mix'], rows)
}
