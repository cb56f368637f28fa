import { groupBy } from '../src/core/group-by.ts'
import { isRacing } from '../src/core/plan.ts'
import { rankModels, ratesByTask, type Standing, taskPassRates } from '../src/scoring/leaderboard.ts'
import { type RaceResult, raceResult, withoutRanking } from '../src/scoring/race/result.ts'
import type { SharedSamples } from '../src/scoring/shared-samples.ts'
import { sum } from '../src/scoring/statistics.ts'
import type { Html } from './components/html.ts'
import type { ModelFacts, ReportedEpisode, Snapshot, TaskFacts } from './snapshot.ts'
import { type Wording, wordingOf } from './text/index.ts'

export type DownloadFormat = 'csv' | 'jsonl' | 'json'

/** Where a page's links lead, which differs between the served page and a file. */
export interface Links {
  /** An episode's transcript, if the reader can reach it. */
  episode(id: string): string | undefined
  /** All episodes, or with `json` the leaderboard, as a file. */
  download?: (format: DownloadFormat) => string
}

export interface TaskResult extends TaskFacts {
  /** The mean pass rate of the `focus` models on it. */
  rate: number | null
}

/** A snapshot, and the figures that most sections need from it. */
export interface Report extends Wording {
  snapshot: Snapshot
  links: Links
  /** Every model, the best first. */
  leaderboard: Standing[]
  /** What the ranked models are scored on. */
  shared: SharedSamples
  /** The models that the report is about: the real ones, or the baselines where there are no others. */
  focus: Standing[]
  /** The models that the verdict may recommend: ranked, and not scripted. */
  contenders: Standing[]
  /** The hardest first. */
  tasks: TaskResult[]
  /** Episodes by model, then by task. */
  episodes: Map<string, Map<string, ReportedEpisode[]>>
  /** The ranked models' pass rates by task, over the shared episodes. A task without one is absent. */
  rates: Map<string, Map<string, number>>
  facts: Map<string, ModelFacts>
  plannedEpisodes: number
  /** A race that has not been extended to a full run. Its leaderboard has no ranks. */
  race: RaceResult | undefined
}

/** One section of the page. */
export interface Section {
  /** Its anchor. */
  id: string
  title: string
  body: Html
}

function tasksByDifficulty(
  tasks: TaskFacts[],
  rateOf: (task: string) => number | null,
  { text }: Wording,
): TaskResult[] {
  const results = tasks.map(({ id, name, summary, prompt }) => ({
    id,
    name,
    summary: summary && text.terms.builtIn(summary),
    prompt,
    rate: rateOf(id),
  }))
  return results.sort((first, second) => (first.rate ?? 2) - (second.rate ?? 2))
}

/** A model that is left out has no more episodes to come. */
function countPlanned({ models, leftOut = [] }: Snapshot, byModel: Map<string, unknown[]>, each: number): number {
  const ofLeftOut = sum(leftOut.map(({ model }) => byModel.get(model)?.length ?? 0))
  return (models.length - leftOut.length) * each + ofLeftOut
}

export function analyse(snapshot: Snapshot, links: Links): Report {
  const { models, repetitions, settings, leftOut } = snapshot
  const shape = { models, tasks: snapshot.tasks.map(({ id }) => id), repetitions, variants: settings.variants, leftOut }
  const { leaderboard: ranking, shared } = rankModels(shape, snapshot.episodes)
  const race = isRacing(snapshot) ? raceResult({ ...shape, ...snapshot.race }, snapshot.episodes) : undefined
  const leaderboard = race ? withoutRanking(ranking, race) : ranking
  const real = leaderboard.filter(({ scripted }) => !scripted)
  const focus = real.length > 0 ? real : leaderboard

  const byModel = groupBy(snapshot.episodes, ({ model }) => model)
  const ratesOf = (model: string): Map<string, number> => ratesByTask(byModel.get(model)?.filter(shared.has) ?? [])
  const wording = wordingOf(snapshot.language, snapshot.labels)
  return {
    ...wording,
    snapshot,
    links,
    leaderboard,
    shared,
    race,
    focus,
    contenders: real.filter(({ rank }) => rank !== null),
    tasks: tasksByDifficulty(snapshot.tasks, taskPassRates(models, byModel), wording),
    rates: new Map([...shared.models].map((model) => [model, ratesOf(model)])),
    episodes: new Map(models.map((model) => [model, groupBy(byModel.get(model) ?? [], ({ task }) => task)])),
    facts: new Map(snapshot.facts.map((model) => [model.id, model])),
    plannedEpisodes: countPlanned(snapshot, byModel, shared.plannedSamples * repetitions),
  }
}

/** All the episodes of these models. */
export function episodesOf({ episodes }: Report, ...rows: Standing[]): ReportedEpisode[] {
  return rows.flatMap(({ model }) => [...(episodes.get(model)?.values() ?? [])].flat())
}

/** The facts of the evaluated models, in the leaderboard's order. */
export function evaluatedFacts({ leaderboard, facts }: Report): ModelFacts[] {
  return leaderboard.flatMap(({ model }) => facts.get(model) ?? [])
}
