import { html } from '../../components/html.ts'
import type { Catalogue } from '../en/index.ts'
import { agree, calls, cost, date, episodes, integer, list, margin, withArticle } from './format.ts'

const KINDS = new Map(
  Object.entries({ device: 'dispositivo', cascade: 'cascata', orchestrator: 'orchestratore', trial: 'esperimento' }),
)

export const method: Catalogue['method'] = {
  title: 'Metodo',
  terms: {
    evaluation: 'Valutazione',
    suite: 'Suite',
    dates: 'Periodo',
    repetitions: 'Ripetizioni',
    race: 'Gara',
    variants: 'Varianti',
    turnLimit: 'Limite di turni',
    timeLimit: 'Limite di tempo',
    replaces: 'Al posto di',
    importedFrom: 'Importata da',
    reused: 'Riutilizzo',
    concurrency: 'Parallelismo',
    judge: 'Giudice',
    user: 'Utente simulato',
    tools: 'Strumenti aggiuntivi',
    preferences: 'Preferenze',
    constraints: 'Vincoli',
    spent: 'Spesa',
  },
  suite: (id, version) => html`${id}, versione ${version}`,
  period: (start, end) => `${withArticle('dal', date(start))} ${withArticle('al', date(end))}`,
  race: (within, seed) => `Entro ${margin(within)} dal migliore, con i compiti mescolati dal seed ${seed}.`,
  extended: (winner) => html`Ha vinto ${winner}; in seguito la gara è stata estesa a una valutazione completa.`,
  variants: (variants, seed) => `${integer(variants)} per compito, dal seed ${seed}`,
  timeLimit: (seconds) => `${integer(seconds)} s per ogni avvio del programma`,
  reused: (number, source) => html`${episodes(number)} da ${source}, il cui costo non rientra nella spesa`,
  concurrency: (number) => `${episodes(number)} alla volta`,
  overhead: (model, nano) => html`${model}. Il suo costo (${cost(nano)}) non è attribuito a nessun modello`,
  noJudge: 'Nessuno (gli esiti non dipendono dal giudizio di un modello)',
  spentUnknown: (spent) => `Ignota per ${calls(spent.unknownCalls)} su ${integer(spent.calls)}.`,
  spent: (spent, budget) =>
    `${spent.unknownCalls > 0 ? 'Almeno ' : ''}${cost(spent.cost)} per ${calls(spent.calls)}${budget === null ? '' : `, su un budget di ${cost(budget)}`}.`,
  unknownCalls: (number) => `Il costo di ${agree(number, 'una chiamata', calls(number))} non è noto.`,
  estimatedCalls: (number) => `Il costo di ${agree(number, 'una chiamata', calls(number))} è stimato.`,

  statistics: 'Analisi statistica',
  unitOfEvidence:
    'Le ripetizioni e le varianti di uno stesso compito tendono ad avere lo stesso esito, quindi l’unità statistica è il compito.',
  rankingStatistics:
    'L’intervallo di un punteggio è quello di Agresti-Coull, calcolato sul numero di prove indipendenti a cui equivalgono i compiti. Due modelli si confrontano con un test esatto di permutazione dei segni sulle differenze per compito.',
  raceStatistics:
    'Ogni coppia di modelli si confronta con un test sequenziale basato su scommesse, applicato alle differenze per compito, che resta valido anche se lo si consulta dopo ogni risultato. La soglia tiene conto del numero di modelli.',
  byRule: 'Il testo di questo report è composto con regole fisse: per scriverlo non viene chiamato nessun modello.',

  prices: 'Modelli e prezzi',
  input: 'Input',
  cachedInput: 'Input in cache',
  output: 'Output',
  outputCap: 'Limite di output',
  outputCapHint:
    'Il numero massimo di token in una risposta. Se il limite predefinito ha troncato il ragionamento, la richiesta è stata ripetuta con un limite più alto',
  setup: 'Configurazione',
  kind: (kind) => KINDS.get(kind) ?? kind,
  local: 'locale',
  listPrice: 'prezzo di listino',
  conductedBy: (conductor) => `coordinato da ${conductor}`,
  members: (members) => `usa ${members.join(', ')}`,
  policy: (version) => `policy ${version}`,
  priceDates: (days) =>
    html`Prezzi in dollari USA per milione di token, aggiornati ${list(days.map((day) => withArticle('al', date(day))))}.`,
  priceLists: (lists) => html`I prezzi di listino provengono da ${lists}.`,
  reportedCosts: 'Quando il fornitore ha comunicato il costo di una chiamata, è stato usato quel valore.',
  unpricedCalls: (model, number) =>
    html`${model} era senza prezzo per ${agree(number, 'una chiamata', calls(number))}, il cui costo non è noto.`,

  repairs: 'Correzioni di formato',
  noRepairs: 'Non è stato necessario correggere nessuna richiesta o risposta.',
  someRepairs:
    'Quando il formato di un server si discostava dallo standard, è stato corretto per non penalizzare il modello.',
  repair: (name) => html`<code>${name}</code>`,
  warnings: 'Avvisi',

  repeat: 'Come riprodurre la valutazione',
  needsModels: 'Questo comando la esegue di nuovo, su un server che abbia la stessa suite e gli stessi modelli.',
  needsProgram: 'Servono il programma e i compiti dell’autore, al posto di COMMAND e FILE.',
  needsModule: 'Serve il modulo dell’autore, al posto di FILE.',
  takesNoBudget: 'Il comando non fissa un budget, perché di un modello non si conosce il costo massimo.',
  theCommand: 'Il comando',
  theRequest: 'La richiesta equivalente all’API',
  requestNeeds: html`Metti in <code>ROSTRUM_URL</code> l’indirizzo del server e in <code>ROSTRUM_API_KEY</code> una chiave.`,
  inClone: html`In un clone di Rostrum, nei comandi di questa pagina scrivi <code>npm start --</code> al posto di <code>rostrum</code>.`,
  installed: html`I comandi di questa pagina valgono per un clone di Rostrum. Se è installato, scrivi <code>rostrum</code> al posto di <code>npm start --</code>.`,
  downloads: (csv, jsonl) =>
    html`I risultati di tutti gli episodi si possono scaricare in un unico file ${csv} o ${jsonl}.`,
  leaderboardAs: (json) => html`La classifica è disponibile anche in ${json}.`,
}
