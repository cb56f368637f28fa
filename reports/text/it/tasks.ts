import { html } from '../../components/html.ts'
import type { Catalogue } from '../en/index.ts'
import type { RateBasis } from '../en/tasks.ts'
import { agree, count, integer, list, tasks as taskCount, withArticle } from './format.ts'

function passRate({ isAveraged, withoutBaselines }: RateBasis): string {
  return `Tasso di successo${isAveraged ? ' medio dei modelli' : ''}${withoutBaselines ? ' (baseline escluse)' : ''}`
}

export const tasks: Catalogue['tasks'] = {
  title: 'Difficoltà dei compiti',
  allPassed: 'Tutti gli episodi valutati sono stati superati.',
  allFailed: 'Tutti gli episodi valutati sono falliti.',
  allMixed: 'Ogni compito è stato superato in alcuni episodi e non in altri.',
  split({ always, never, mixed }) {
    const parts = [
      always > 0 && count(always, 'è stato sempre superato', 'sono stati sempre superati'),
      never > 0 && count(never, 'non è mai stato superato', 'non sono mai stati superati'),
      mixed > 0 && count(mixed, 'ha avuto esiti alterni', 'hanno avuto esiti alterni'),
    ]
    return html`Su ${integer(always + never + mixed)} compiti valutati, ${list(parts.filter(Boolean))}.`
  },
  withoutBaselines: 'Le baseline sono escluse dal conteggio.',
  passRate: 'Tasso di successo',
  barsLabel: 'Il tasso di successo di ogni compito',
  barsTable: 'Tasso di successo per compito',
  barsCaption: (basis) => `${passRate(basis)}, a partire dal compito più difficile.`,
  histogramLabel: 'Il numero di compiti per ogni tasso di successo',
  histogramTable: 'Compiti per tasso di successo',
  histogramCaption: (basis) => `${passRate(basis)}: quanti compiti cadono in ciascuna fascia percentuale.`,
  never: 'mai',
  always: 'sempre',
  everyModel: 'Ogni modello su ogni compito',
}

const others = (rest: number): string => agree(rest, 'quello rimanente', `gli altri ${integer(rest)}`)

export const grid: Catalogue['grid'] = {
  label: 'Esiti per modello e compito',
  errors: (errors) => count(errors, 'errore', 'errori'),
  passes: (passes, graded) => `${count(passes, 'superato', 'superati')} su ${integer(graded)}`,
  allPassed: 'tutti superati',
  percentPassed: 'percentuale di superati',
  allFailed: 'tutti falliti',
  opensOwn: 'Ogni casella apre la sua trascrizione.',
  opensOne: 'Ogni casella apre una trascrizione, se possibile di un fallimento.',
  hardestOnly: (shown, rest) =>
    `Questi sono ${withArticle('i', integer(shown))} compiti più difficili. Negli episodi esportati trovi anche ${others(rest)}.`,
  firstOnly: (shown, rest) =>
    `Questi sono i primi ${integer(shown)} compiti. Negli episodi esportati trovi anche ${others(rest)}.`,
}

export const suite: Catalogue['suite'] = {
  title: 'Che cosa misura',
  coverage({ suite: name, tasks: taken, size, variants, isRace }) {
    const all = agree(size, 'il suo unico compito', `tutti i suoi ${taskCount(size)}`)
    const which = taken < size ? `${agree(taken, 'uno', integer(taken))} dei suoi ${taskCount(size)}` : all
    const draws =
      variants && `, con ${count(variants, 'variante generata', 'varianti generate')} da un seed per ogni compito`
    return html`La suite è ${name} e questa valutazione ${isRace ? 'è una gara che comprende' : 'comprende'} ${which}${draws}.`
  },
  scope:
    'I punteggi valgono per compiti simili a questi e sono confrontabili solo con quelli ottenuti sulla stessa versione della suite.',
  notShared: 'Prompt, risposte e trascrizioni non sono pubblicati qui.',
  writtenBy: (model) => html`Questa suite è stata scritta da un modello, ${model}.`,
  allTasks: 'I compiti',
  firstTasks: (shown) => `I primi ${integer(shown)} compiti`,
}
