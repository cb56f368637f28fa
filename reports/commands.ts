// The commands that a report prints. They name models by id, never by label.

import { budgetForEpisodes, extendWords, flag, programName, shellWords } from '../src/core/commands.ts'
import { toUsd } from '../src/core/money.ts'
import { isRacing } from '../src/core/plan.ts'
import { isGraded } from '../src/scoring/leaderboard.ts'
import type { Report } from './analysis.ts'
import type { Snapshot } from './snapshot.ts'

const NEXT_LINE = ' \\\n  '
const LINE_LENGTH = 90

/** The rule of `modelIdSchema`, which is in a layer that reports may not import. A test holds the two together. */
const MODEL_ID = /^[\p{L}\p{N}][\p{L}\p{N}_.:@+/-]*$/u
const MAX_ID_LENGTH = 200

export function programOf({ fromClone }: Snapshot): string {
  return programName(fromClone)
}

/** An imported model may have any name, but only one that is an id can be registered, and so be named in a command. */
export function invalidIds(models: string[]): string[] {
  return models.filter((model) => model.length > MAX_ID_LENGTH || !MODEL_ID.test(model))
}

interface Extension {
  /** By default, the models that are left out now. */
  without?: string[]
  addedModel?: string
}

/** Runs what is missing or ended in an error. */
export function extendCommand({ snapshot, plannedEpisodes }: Report, extension: Extension = {}): string {
  const { id, suite, settings, leftOut = [], takesBudget, budget, spent, status, episodes } = snapshot
  const { without = leftOut.map(({ model }) => model), addedModel } = extension
  const evaluation = {
    ...{ id, without, takesBudget },
    runsProgram: suite.isProgram ?? false,
    verifies: settings.verifies ?? false,
    budgetUsd: toUsd(budget),
    isStopped: status === 'stopped',
    spentUsd: toUsd(spent.cost),
    graded: episodes.filter(isGraded).length,
    planned: plannedEpisodes,
  }
  return `${programOf(snapshot)} ${extendWords(evaluation, addedModel)}`
}

/** Trains on this evaluation's episodes, which calls no model. `rest` goes on a last line. */
export function trainCommand(snapshot: Snapshot, models: string[], rest?: string): string {
  const lines = [
    `${programOf(snapshot)} train auto --new --evaluation ${snapshot.id}`,
    wrapped(flagWords('models', models)),
    rest,
  ]
  return lines.filter(Boolean).join(NEXT_LINE)
}

/** The evaluation's own budget, unless it had none or that was too small. */
function budgetToRepeat({ snapshot, plannedEpisodes }: Report): number | undefined {
  const { takesBudget, budget, status, spent, episodes, reused } = snapshot
  if (!takesBudget) return undefined
  if (budget !== null && status !== 'stopped' && !reused?.episodes) return toUsd(budget)
  // Copied episodes cost nothing here, and would be paid for in a new evaluation.
  const paid = Math.max(
    spent.cost,
    episodes.reduce((total, { cost }) => total + (cost ?? 0), 0),
  )
  return budgetForEpisodes(plannedEpisodes, toUsd(paid), episodes.filter(isGraded).length)
}

/** A program, or a module's file, is on its author's machine, so capitals stand for it. */
function suiteWords({ suite, settings, hasInlineSuite }: Snapshot): string {
  if (!suite.isProgram) return hasInlineSuite ? `FILE ${flag('id', suite.id)}` : shellWords([suite.id])
  return `--run COMMAND${settings.verifies ? ' --verify COMMAND' : ''} --tasks FILE ${flag('id', suite.id)}`
}

/** A flag with many values, in pieces between which a line may break. */
function flagWords(name: string, values: string[]): string[] {
  if (values.some((value) => value.startsWith('-'))) return values.map((value) => shellWords([`--${name}=${value}`]))
  return values.map((value, index) => (index === 0 ? flag(name, value) : shellWords([value])))
}

function wrapped(parts: string[]): string {
  const lines: string[] = []
  for (const part of parts.filter(Boolean)) {
    const fits = lines.length > 0 && `${lines.at(-1)} ${part}`.length <= LINE_LENGTH
    lines.push(fits ? `${lines.pop()} ${part}` : part)
  }
  return lines.join(NEXT_LINE)
}

/** Runs the same evaluation again, on a server that has the same models. */
export function repeatCommand(report: Report): string {
  const { snapshot } = report
  const { models, repetitions, selection, settings, language } = snapshot
  const { preferences, constraints } = settings
  return wrapped([
    `${programOf(snapshot)} eval ${suiteWords(snapshot)}`,
    ...flagWords('model', models),
    flag('repetitions', repetitions),
    flag('race', isRacing(snapshot) ? snapshot.race.within : undefined),
    ...flagWords('task', selection?.tasks ?? []),
    flag('split', selection?.split),
    flag('variants', settings.variants),
    flag('seed', settings.seed || undefined),
    flag('max-turns', settings.maxTurns),
    flag('max-output-tokens', settings.maxOutputTokens),
    flag('concurrency', settings.concurrency),
    flag('judge', settings.judge),
    flag('user', settings.user),
    flag('tool', settings.tools),
    flag('timeout', settings.timeoutSeconds),
    flag('replace', settings.replaces),
    flag('preferences', typeof preferences === 'object' ? JSON.stringify(preferences) : preferences),
    constraints?.localOnly ? '--local-only' : '',
    flag('max-cost', constraints?.maxCostUsd),
    flag('language', language === 'en' ? undefined : language),
    flag('budget', budgetToRepeat(report)),
  ])
}

/** The same for a client without the command line. */
export function repeatRequest(report: Report): string {
  const { snapshot } = report
  const { suite, models, repetitions, selection, settings } = snapshot
  const race = isRacing(snapshot) ? snapshot.race : undefined
  const language = snapshot.language === 'en' ? undefined : snapshot.language
  const request = { suite: suite.id, models, repetitions, ...selection, ...settings, race, language }
  const fields = Object.entries({ ...request, budgetUsd: budgetToRepeat(report) })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `  "${name}": ${JSON.stringify(value).replaceAll('","', '", "')}`)
  return [
    'curl "$ROSTRUM_URL/v1/evaluations"',
    '-H "Authorization: Bearer $ROSTRUM_API_KEY"',
    `-H "Content-Type: application/json" -d ${shellWords([`{\n${fields.join(',\n')}\n}`])}`,
  ].join(NEXT_LINE)
}
