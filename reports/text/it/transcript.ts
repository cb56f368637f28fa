import { capitalise } from '../../components/format.ts'
import { html } from '../../components/html.ts'
import type { Catalogue } from '../en/index.ts'
import { agree, count, integer, withArticle } from './format.ts'

export const transcript: Catalogue['transcript'] = {
  title: (model, task, status) => `${model} su ${task}: ${status}`,
  description: (report) => `Una trascrizione tratta da «${report}».`,
  heading: (model, task) => html`${model} su ${task}`,
  turns: (turns) => count(turns, 'turno', 'turni'),
  passed: 'Superato.',
  failed: 'Fallito.',
  failedAs: (kind) => `Fallito: ${kind}.`,
  error: 'Errore, che non incide sui punteggi.',
  tries: 'I tentativi di questo modello su questo compito:',
  episode: (id) => html`Episodio ${id}`,
  missingTitle: 'Trascrizione non trovata',
  missing: 'Questo report non pubblica le trascrizioni, oppure non ne ha una con questo identificativo.',

  conversation: 'Conversazione',
  speakers: {
    system: 'Sistema',
    developer: 'Sistema',
    user: 'Utente',
    assistant: 'Modello',
    tool: 'Strumento',
    function: 'Strumento',
  },
  usersTool: 'Strumento dell’utente',
  unseen: 'non visibile al modello',
  show: (characters) => `Mostra ${count(characters, 'carattere', 'caratteri')}`,
  refused: (problem) => html`Chiamata rifiutata: ${problem}`,
  reasoning: 'Ragionamento',
  empty: 'Messaggio vuoto.',
  offeredTools: (tools) =>
    capitalise(
      agree(tools, 'Lo strumento a disposizione', `${withArticle('i', integer(tools))} strumenti a disposizione`),
    ),

  graded: 'Che cosa è stato valutato',
  expected: 'Atteso',
  actual: 'Ottenuto',
  noRecords: 'Nessun dato.',
  noRecordsEitherWay: 'Il compito non richiedeva di registrare nulla, e il modello non ha registrato nulla.',
  untold: (facts) =>
    agree(
      facts,
      'In nessuna risposta compare questa informazione, che era richiesta:',
      'In nessuna risposta compaiono queste informazioni, che erano richieste:',
    ),
  programOutput: 'Le ultime righe dell’output del programma',

  step: 'Passo',
  inputTokens: 'Token in input',
  cachedTokens: 'In cache',
  outputTokens: 'Token in output',
  latency: 'Latenza',
  remarks: 'Note',
  callStatus: (status) => ({ failed: 'fallita', cut: 'interrotta', lost: 'persa' })[status],
  estimatedCost: 'costo stimato',
  decisions: 'Decisioni',
  by: 'Presa da',
  chose: 'Scelta',
  why: 'Motivo (in inglese)',
}
