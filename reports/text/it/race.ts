import type { RacedModel } from '../../../src/scoring/race/result.ts'
import { RACE_RISK } from '../../../src/scoring/race/rounds.ts'
import { html } from '../../components/html.ts'
import type { Catalogue } from '../en/index.ts'
import { agree, episodes, integer, margin, rate, tasks, thePercent, usd, withArticle } from './format.ts'

const STATES: Record<RacedModel['state'], string> = {
  winner: 'vincitore',
  leading: 'in testa',
  racing: 'ancora in gara',
  costlier: 'non costa meno',
  out: 'eliminato',
  errors: 'troppi errori',
  left_out: 'escluso',
}

const against = (isDecided: boolean): string => (isDecided ? 'al vincitore' : 'al modello in testa')

export const race: Catalogue['race'] = {
  title: 'La gara',
  undecided: 'La gara non è ancora decisa.',
  wins: (winner, within) => html`Vince ${winner}: è il modello più economico entro ${margin(within)} dal migliore.`,
  guaranteeLead: 'La garanzia.',
  guarantee: ({ within }, number) =>
    `Con un livello di confidenza di almeno ${thePercent(1 - RACE_RISK)}, in una valutazione completa su ${agree(number, 'questo compito', `questi ${tasks(number)}`)} il vincitore resterebbe entro ${margin(within)} dal modello migliore, e ogni modello eliminato avrebbe un distacco maggiore.`,
  notGuaranteed:
    'La garanzia non vale per altri compiti né per l’ordine dei costi, confrontati sui compiti svolti da entrambi i modelli. La gara non produce una classifica.',
  errorsCountForNeither: html`Un compito concluso con <a href="#errors">un errore</a> non conta per nessuno dei due modelli a confronto.`,
  savedLead: 'Il risparmio.',
  saved({ savedShare, savedUsd, fullUsd, episodes: taken, fullEpisodes }) {
    const ran = `${agree(taken, 'È bastato', 'Sono bastati')} ${episodes(taken)}, contro ${withArticle('i', integer(fullEpisodes))} di una valutazione completa.`
    if (taken === fullEpisodes)
      return 'Nessuno: per decidere sono serviti tutti gli episodi di una valutazione completa.'
    if (savedShare === null) return `Non si può calcolare, perché il costo di un modello non è noto. ${ran}`
    if (!fullUsd) return `Nessuno in denaro, perché i modelli sono gratuiti. ${ran}`
    const money = `Circa ${usd(savedUsd)} su ${usd(fullUsd)}, cioè ${withArticle('il', rate(savedShare))}%.`
    return `${money} ${ran} Quelli non eseguiti sono stimati al costo medio del rispettivo modello.`
  },
  overhead: 'Il costo del giudice e dell’utente simulato non è conteggiato.',
  winnerScored: (score, number) =>
    html`<strong>Il vincitore ha ottenuto ${thePercent(score)}</strong> su ${agree(number, 'un solo compito svolto', `${tasks(number)} svolti`)}.`,
  forRanking: (command, repetitions) =>
    html`<strong>Per avere una classifica,</strong> ${command} completa la valutazione${repetitions > 1 && `, con ${repetitions} ripetizioni`}.`,
  question: (within) =>
    html`<strong>La domanda:</strong> qual è il modello più economico entro ${margin(within)} dal migliore?`,
  leads: (leader) => html`Per ora è in testa ${leader}, senza garanzie.`,
  blocked: (models) =>
    html`<strong>Gli errori potrebbero nascondere il vincitore.</strong> Oltre il 10% degli episodi di ${models} si è concluso con <a href="#errors">un errore</a>.`,
  decideAmongRest: (command) => html`${command} decide la gara tra gli altri.`,
  goOn: (command) => html`<strong>Per proseguire la gara,</strong> esegui ${command}.`,
  leftOut: (models, number) =>
    html`<strong>${agree(number, 'Escluso', 'Esclusi')}:</strong> ${models}. La gara si svolge tra gli altri.`,
  result: 'Risultato',
  state: ({ state, behind }) => (behind === null ? STATES[state] : `${STATES[state]}, dietro a ${behind}`),
  gap: 'Distacco',
  gapHint: (isDecided) => `La differenza di punteggio rispetto ${against(isDecided)}, sui compiti svolti da entrambi`,
  relativeCost: 'Costo relativo',
  relativeCostHint: (isDecided) => `Il costo in rapporto ${against(isDecided)}, sui compiti svolti da entrambi`,
  totalCost: 'Costo totale',
  totalCostHint: 'Di tutti gli episodi che ha svolto',
  note: (number, within, isDecided) =>
    `Ogni modello affronta i compiti (${integer(number)} in tutto) nello stesso ordine casuale, finché i suoi risultati servono a decidere la gara. Un modello è eliminato quando è dimostrato che un altro lo precede di oltre ${margin(within)}. Il distacco, in punti, e il costo relativo sono calcolati rispetto ${against(isDecided)}, sui compiti svolti da entrambi: le righe non sono quindi confrontabili tra loro. Un modello si ferma appena il suo risultato è chiaro, il che tende a sovrastimarne il distacco.`,
  outcomes: 'Esiti',
  inOrder: 'I compiti sono nell’ordine della gara.',
}
