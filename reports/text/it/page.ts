import type { Role } from '../../../src/core/call.ts'
import { html } from '../../components/html.ts'
import type { Catalogue } from '../en/index.ts'
import type { Progress } from '../en/page.ts'
import { builtIn } from './built-in.ts'
import { agree, cost, count, episodes, integer, repetitions, spellNumber, tasks } from './format.ts'

const ROLES: Record<Role, string> = {
  agent: 'agente',
  conductor: 'coordinatore',
  expert: 'esperto',
  tool: 'strumento',
  judge: 'giudice',
  user: 'utente',
  author: 'autore',
  check: 'controllo',
}

export const terms: Catalogue['terms'] = {
  model: 'Modello',
  score: 'Punteggio',
  interval: 'Intervallo al 95%',
  cost: 'Costo',
  costPerRun: 'Costo per esecuzione',
  calls: 'Chiamate',
  errors: 'Errori',
  task: 'Compito',
  tasks: 'Compiti',
  whatItAsks: 'Che cosa chiede',
  data: 'Dati',
  yes: 'sì',
  no: 'no',
  free: 'gratis',
  unknown: 'non noto',
  costUnknown: 'costo non noto',
  scripted: 'script',
  statuses: { passed: 'superato', failed: 'fallito', error: 'errore' },
  role: (role) => ROLES[role],
  attempt: ({ variant, repetition }) =>
    variant === null ? `esecuzione ${repetition}` : `variante ${variant}, esecuzione ${repetition}`,
  builtIn,
  untranslated: 'Messaggio originale:',
}

function progressOf({ finished, total, isRace }: Progress): string {
  return `${episodes(finished)} su ${isRace ? 'un massimo di ' : ''}${integer(total)}`
}

export const page: Catalogue['page'] = {
  locale: 'it_IT',
  kicker: 'Valutazione',
  contents: 'Indice',
  madeWith: 'Realizzato con Rostrum.',
  notes: 'Note dell’autore',
  titleOfOne: (model, suite) => `${model} su ${suite}`,
  titleOfModels: (models, suite) => `${spellNumber(models)} modelli su ${suite}`,
  titleOfBaselines: (models, suite) => `${spellNumber(models)} baseline su ${suite}`,
  models: (models) => count(models, 'modello', 'modelli'),
  tasks,
  variants: (variants) => count(variants, 'variante', 'varianti'),
  repetitions,
  episodes,
  importedEpisodes: (imported) => count(imported, 'episodio importato', 'episodi importati'),
  racedEpisodes: (finished, total) => `gara, ${episodes(finished)} su ${integer(total)}`,
  spent: (nano) => `spesa: ${cost(nano)}`,
  spentAtLeast: (nano) => `spesa: almeno ${cost(nano)}`,
  episodesFinished: 'Episodi conclusi',
  running: (progress) =>
    html`<strong>Ancora in corso:</strong> ${agree(progress.finished, 'si è concluso', 'si sono conclusi')} ${progressOf(progress)}, quindi tutti i valori possono cambiare.`,
  stopped: (progress) => html`<strong>Interrotta per esaurimento del budget</strong> dopo ${progressOf(progress)}.`,
  cancelled: (progress) => html`<strong>Annullata</strong> dopo ${progressOf(progress)}.`,
  someTranscripts: (held, all) =>
    `Questo file contiene ${integer(held)} trascrizioni su ${integer(all)}, a partire dai fallimenti.`,
}
