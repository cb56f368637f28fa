import { differenceInPoints } from '../../../src/core/rates.ts'
import type { Interval } from '../../../src/scoring/statistics.ts'
import { html } from '../../components/html.ts'
import type { Catalogue } from '../en/index.ts'
import type { Basis, Scored } from '../en/verdict.ts'
import {
  agree,
  count,
  episodes,
  integer,
  percent,
  points,
  pValue,
  rate,
  signedPoints,
  spellNumber,
  tasks,
  thePercent,
  usd,
  withArticle,
} from './format.ts'

export function describeBasis({ unit, shared, planned }: Basis): string {
  const parts = {
    episodes: `${episodes(shared)} su ${integer(planned)} per modello`,
    tasks: `${tasks(shared)} su ${integer(planned)}`,
    variants: `${count(shared, 'variante', 'varianti')} su ${integer(planned)}`,
  }
  return parts[unit]
}

function atCost(model: Scored): string {
  if (model.usd === null) return 'a un costo non noto'
  return model.usd === 0 ? 'a costo zero' : `a ${usd(model.usd)} per esecuzione`
}

function costs(model: Scored): string {
  if (model.usd === null) return 'ha un costo non noto'
  return model.usd === 0 ? 'non costa nulla' : `costa ${usd(model.usd)} per esecuzione`
}

/** "Soli" agrees with its number, and cannot stand before "meno di". */
function onlyPoints(gap: number): string {
  const size = differenceInPoints(gap, 1)
  if (size === 1) return 'un solo punto'
  return size === 0 ? points(gap) : `soli ${points(gap)}`
}

const wholePercent = (share: number): string => withArticle('il', `${rate(share)}%`)
const betweenRates = ([low, high]: Interval): string => `tra ${thePercent(low)} e ${thePercent(high)}`
const betweenPoints = ([low, high]: Interval): string =>
  `tra ${signedPoints(low, 1)}\u00a0e\u00a0${signedPoints(high, 1)} punti`
const gradedEpisodes = (graded: number): string => count(graded, 'episodio valutato', 'episodi valutati')
const only = (number: number): string => (number === 1 ? 'un solo compito' : `soli ${tasks(number)}`)
const inTasks = (number: number): string => (number === 0 ? 'in nessuno' : `in ${integer(number)}`)
const noModel = (withoutBaselines: boolean): string =>
  withoutBaselines ? 'Baseline a parte, nessun modello' : 'Nessun modello'

export const verdict: Catalogue['verdict'] = {
  title: 'Verdetto',
  noSharedPass: (withoutBaselines) =>
    `${noModel(withoutBaselines)} in classifica ha superato uno dei compiti in comune.`,
  onlyModelFailed: (model) => html`${model} non ha superato nessun episodio.`,
  noPass: (withoutBaselines) => `${noModel(withoutBaselines)} in classifica ha superato un episodio.`,
  onlyBaselines: 'Sono state eseguite solo le baseline, quindi non c’è ancora un modello da scegliere.',
  tooEarly: 'È troppo presto per indicare il modello migliore.',
  noneRanked: (withoutBaselines) =>
    `${noModel(withoutBaselines)} ha abbastanza episodi valutati per entrare in classifica.`,
  onlyModel: (best) => html`${best.name} ha ottenuto ${thePercent(best.score)}, ${atCost(best)}.`,
  highest: (best) => html`${best.name} ha il punteggio più alto, ${percent(best.score)}.`,
  highestAtCost: (best) => html`${best.name} ha il punteggio più alto: ${percent(best.score)}, ${atCost(best)}.`,
  sharedTop: (models, score) => `${spellNumber(models)} modelli sono primi a pari merito, con ${thePercent(score)}.`,
  sharedTopByName: (models, score) => html`${models} sono primi a pari merito, con ${thePercent(score)}.`,
  comesWithin: (cheaper, gap) => html`${cheaper.name} è a ${onlyPoints(gap)} e ${costs(cheaper)}.`,
  cheapest: (model) => html`Il più economico è ${model.name}, ${atCost(model)}.`,
  cheapestKnown: (model) => html`Tra quelli dal costo noto, il più economico è ${model.name}, ${atCost(model)}.`,

  provisional: 'Provvisorio:',
  reasons: {
    trainedOnTest: (model) => html`${model} è stato addestrato su compiti su cui viene valutato`,
    running: 'la valutazione è ancora in corso',
    endedEarly: 'la valutazione si è interrotta prima della fine',
    unranked: (models) =>
      models === 1 ? 'un modello è fuori classifica' : `${integer(models)} modelli sono fuori classifica`,
    partial: (basis) => `i modelli sono confrontati solo su ${describeBasis(basis)}`,
    fewTasks: (number) => `il verdetto si basa su ${only(number)}`,
    inseparable: 'i dati non bastano a distinguere i modelli migliori',
  },

  alone: (interval) =>
    `Su altri compiti simili, il suo tasso di successo sarebbe probabilmente ${betweenRates(interval)} (intervallo al 95%). In classifica non ci sono altri modelli con cui confrontarlo.`,
  theBest: 'In testa.',
  bestPassed(best, interval, sharedOnly) {
    const where =
      sharedOnly && { tasks: ' sui compiti in comune', repetitions: ' nelle ripetizioni in comune' }[sharedOnly]
    const cost = best.usd ? `; un’esecuzione di tutti i compiti è costata ${usd(best.usd)}` : ''
    return html`${best.name} ha superato ${thePercent(best.score)} degli episodi${where} (intervallo al 95%: ${betweenRates(interval)})${cost}.`
  },
  eachScored: (models, score) => html`${models} hanno ottenuto ciascuno ${thePercent(score)}.`,
  noneNear: 'Nessun altro modello arriva entro cinque punti.',
  noneNearPriced:
    'Entro cinque punti dal migliore nessun modello ha un costo noto, quindi non si può dire quale sia il più economico.',
  unknownCost: (models) => html`Il costo di ${models} non è noto.`,
  unknownCostMayBeLower: (models) => html`Il costo di ${models} non è noto e potrebbe essere più basso.`,
  cheapestNear(model, share) {
    const saving =
      share !== null && `, cioè ${share < 0.01 ? 'meno dell’1%' : wholePercent(share)} di quanto costa il migliore`
    return html`Il più economico entro cinque punti è ${model.name}: ${percent(model.score)} ${atCost(model)}${saving}.`
  },
  sameCost: 'I modelli entro cinque punti dal migliore hanno tutti lo stesso costo.',
  costsOfLeaders: (low, high) =>
    html`Tra questi, un’esecuzione di tutti i compiti costa da ${usd(low.usd)} (${low.name}) a ${usd(high.usd)} (${high.name}).`,
  costsNearTop: (low, high) =>
    html`Entro cinque punti dal migliore, un’esecuzione di tutti i compiti costa da ${usd(low.usd)} (${low.name}) a ${usd(high.usd)} (${high.name}).`,

  leadHolds: (best, rival, { difference, wins, losses, interval, p }) =>
    html`<strong>Il vantaggio è significativo.</strong> ${best} precede ${rival} di ${points(difference)}: fa meglio in ${tasks(wins)} e peggio ${inTasks(losses)} (intervallo al 95% per dati appaiati: ${betweenPoints(interval)}; ${pValue(p)}).`,
  tooFewTasks: 'Troppo pochi compiti per dirlo.',
  tooClose: 'Troppo vicini per distinguerli.',
  uncertainLead: (best, rival, comparison) =>
    html`${best} precede ${rival} di ${points(comparison.difference)}, ma con ${tasks(comparison.tasks)} la differenza reale potrebbe avere qualsiasi valore ${betweenPoints(comparison.interval)}.`,
  uncertainTie: (best, rival, comparison) =>
    html`${best} e ${rival} sono alla pari, ma con ${tasks(comparison.tasks)} la differenza reale potrebbe avere qualsiasi valore ${betweenPoints(comparison.interval)}.`,
  showsNeither: 'Questo non dimostra né che siano diversi né che siano equivalenti.',
  tasksNeeded: (needed) => `Per dimostrare un distacco simile servono circa ${tasks(Number(needed.toPrecision(2)))}.`,
  moreTasks: 'Per restringere l’intervallo servono più compiti.',
}

export const unranked: Catalogue['unranked'] = {
  headline: (model, score, graded) =>
    html`Non si può indicare un vincitore. ${model} ha ottenuto ${thePercent(score)} su ${gradedEpisodes(graded)}, ma è fuori classifica.`,
  known: 'Che cosa si sa.',
  scored: (model, score, graded) => html`${model} ha ottenuto ${thePercent(score)} su ${gradedEpisodes(graded)}.`,
  against({ tasks: number, wins, losses }, rival) {
    const shared = html`Ha ${agree(number, 'un solo compito', tasks(number))} in comune con ${rival}`
    if (wins + losses === 0) return html`${shared}, con gli stessi risultati.`
    return html`${shared}: ha fatto meglio ${inTasks(wins)} e peggio ${inTasks(losses)}.`
  },
  topRanked: (score) => `Il punteggio più alto in classifica è ${thePercent(score)}.`,
  mayBeHard:
    'Gli episodi non valutati potrebbero essere i più difficili, quindi questi punteggi non sono confrontabili.',
  remedy: (command) => html`${command} esegue gli episodi mancanti.`,
}
