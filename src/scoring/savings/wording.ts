// A saving in words, for a training's verdict and for the terminal.

import { flag } from '../../core/commands.ts'
import { formatUsd } from '../../core/money.ts'
import { differenceInPoints, formatRate, signedPoints } from '../../core/rates.ts'
import { SLACK, tasksNeeded } from './margins.ts'
import type { ChosenDesign, Saving } from './saving.ts'

export function inPoints(margin: number): string {
  const points = differenceInPoints(margin, 1)
  return `${points} ${points === 1 ? 'point' : 'points'}`
}

export const perThousand = (usd: number): string => formatUsd(1000 * usd)

export function describeDesign({ kind, models }: Pick<ChosenDesign, 'kind' | 'models'>): string {
  const chain = models.join(' → ')
  const descriptions = {
    single: `${chain} alone`,
    agree: `a cascade that stops when two answers agree (${chain})`,
    verify: `a cascade that stops when your check accepts (${chain})`,
    router: 'a router',
    router_over_cascades: 'a router over cascades',
  }
  return descriptions[kind]
}

/** Why there is no saving to show. */
export function explainNoSaving({ status, within, independentTasks, best }: Saving): string {
  if (status === 'too_few_tasks') {
    return `Showing that something cheaper keeps up with ${best.model} takes at least ${tasksNeeded(within)} different tasks, and the models share ${independentTasks}.`
  }
  if (status === 'none') {
    return `Nothing that was tried comes within ${inPoints(within)} of ${best.model} and costs clearly less.`
  }
  return `Something cheaper came within ${inPoints(within)} of ${best.model} on the tasks that it was fitted to, but held-out tasks do not show both a saving and a loss under ${inPoints(within + SLACK)}. More tasks may settle it.`
}

const signed = (difference: number): string => signedPoints(difference, 1)

export function describeSaving(saving: Saving): string {
  const { status, chosen, best, tasks } = saving
  if (!chosen) {
    const lead = status === 'too_few_tasks' ? 'There are too few tasks to show a saving.' : 'No saving is shown.'
    return `${lead} ${explainNoSaving(saving)}`
  }
  const [low, high] = chosen.costShareInterval.map((share) => formatRate(share))
  return (
    `On ${tasks} held-out tasks, ${describeDesign(chosen)} scores ${formatRate(chosen.score, 1)}% at ${perThousand(chosen.costUsd)} per 1,000 tasks, ` +
    `and ${best.model} ${formatRate(best.score, 1)}% at ${perThousand(best.costUsd)}. ` +
    `That is ${signed(chosen.difference)} points (95% interval ${chosen.differenceInterval.map(signed).join(' to ')}) ` +
    `for ${formatRate(chosen.costShare)}% of the cost (${low} to ${high}).`
  )
}

/** The words, after the program's name, that create exactly this cascade. Any other design has none. */
export function createWords({ kind, models }: ChosenDesign): string | undefined {
  if (kind !== 'agree' && kind !== 'verify') return undefined
  return `models add thrifty --accept ${kind} ${flag('models', models)}`
}
