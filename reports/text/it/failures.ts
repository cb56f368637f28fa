import { html } from '../../components/html.ts'
import type { Catalogue } from '../en/index.ts'
import { clauses } from './findings.ts'
import { agree, count, episodes, integer, percent } from './format.ts'

const ERRORS = new Map(
  Object.entries({
    upstream_rate_limit: 'Il fornitore ha limitato il numero di richieste.',
    upstream_error: 'Il server del modello ha risposto con un errore.',
    upstream_cut: 'La risposta del modello si è interrotta.',
    upstream_unreadable: 'La risposta del modello è illeggibile.',
    upstream_timeout: 'Il modello non ha risposto in tempo.',
    upstream_refused: 'Il server del modello ha rifiutato la richiesta.',
    upstream_loading: 'Il modello era ancora in caricamento.',
    upstream_unreachable: 'Il server del modello non è raggiungibile.',
    upstream_address: 'L’indirizzo del modello non è corretto.',
    upstream_redirect: 'L’indirizzo del modello rimanda a un altro.',
    upstream_key: 'La chiave API manca o è stata rifiutata.',
    upstream_region: 'Il modello non è disponibile in questa area geografica.',
    upstream_credit: 'Il credito presso il fornitore è esaurito.',
    upstream_model: 'Il server non conosce questo modello.',
    device_offline: 'Il dispositivo non è connesso.',
    context_length_exceeded: 'Il prompt è troppo lungo per il modello.',
    tools_unsupported: 'Il modello non può chiamare strumenti.',
    output_cap_refused: 'Il modello ha rifiutato il limite di output.',
    constraints_unmet: 'Nessun modello rispetta i vincoli.',
    model_changed: 'Il modello è cambiato dall’inizio della valutazione.',
    documents_changed: 'I documenti sono cambiati dall’inizio della valutazione.',
  }),
)

export const diagnoses: Catalogue['diagnoses'] = {
  kinds: {
    wrong_choice: { name: 'scelta sbagliata', meaning: 'Ha compiuto l’azione giusta sull’oggetto sbagliato.' },
    missing_step: { name: 'passaggio mancante', meaning: 'Ha tralasciato qualcosa che il compito richiedeva.' },
    unwanted_action: {
      name: 'azione non richiesta',
      meaning: 'Ha fatto qualcosa che non era richiesto, o lo ha fatto due volte.',
    },
    wrong_detail: {
      name: 'dettaglio sbagliato',
      meaning: 'Ha fatto la scelta giusta, ma ha sbagliato una data, un nome o un numero.',
    },
    fact_not_told: {
      name: 'informazione omessa',
      meaning: 'In nessuna risposta compare un’informazione che serviva all’utente.',
    },
    wrong_answer: { name: 'risposta sbagliata', meaning: 'La risposta non è quella attesa.' },
    test_failed: {
      name: 'test non superato',
      meaning: 'Il programma è terminato con codice 1, come accade quando un test fallisce.',
    },
    timeout: { name: 'tempo scaduto', meaning: 'Il programma ha esaurito il tempo a disposizione.' },
    turn_limit: { name: 'limite di turni', meaning: 'Ha esaurito i turni a disposizione.' },
    cost_limit: { name: 'limite di costo', meaning: 'Ha raggiunto il costo massimo di un episodio.' },
    cut_off_reply: {
      name: 'risposta troncata',
      meaning: 'Una risposta ha raggiunto il limite di output. Con un limite più alto il punteggio potrebbe cambiare.',
    },
    bad_tool_calls: {
      name: 'chiamate non valide',
      meaning: 'Le sue chiamate agli strumenti sono state rifiutate e non ha saputo correggerle.',
    },
    error: { name: 'errore', meaning: 'Un problema esterno al modello, che non incide sui punteggi.' },
  },
  clauses,
  afterColon: (sentence) => sentence.charAt(0).toLowerCase() + sentence.slice(1),
  gistOfError: (code) => ERRORS.get(code),
  transcriptOf: (attempt) => `Trascrizione: ${attempt}`,
  andMore: (shown, rest) => html`${shown} e ${agree(rest, 'un altro', `altri ${integer(rest)}`)}`,
  rarer: (rest) =>
    agree(rest, 'Un altro episodio ha una causa diversa.', `Altri ${episodes(rest)} hanno cause diverse.`),
}

export const failures: Catalogue['failures'] = {
  title: 'Cause dei fallimenti',
  none: (withoutBaselines) =>
    withoutBaselines ? 'Baseline a parte, nessun episodio è fallito.' : 'Nessun episodio è fallito.',
  summary: (failed, graded, kindList, withoutBaselines) =>
    html`${withoutBaselines ? 'Baseline a parte, su' : 'Su'} ${count(graded, 'episodio valutato', 'episodi valutati')} ${agree(failed, 'ne è fallito', 'ne sono falliti')} ${integer(failed)}: ${kindList}.`,
  byRule:
    'Le diagnosi sono ricavate con regole fisse, dalla differenza tra ciò che è stato fatto e ciò che il compito richiedeva.',
  judge: (judge) => html`Dove la suite prevede un giudice, è stato usato ${judge}.`,
  byTask: 'Per compito',
  byModel: 'Per modello',
  nextTasks: (shown, all) => `Altri ${shown} compiti, su ${integer(all)} con fallimenti`,
  moreTasks: (more) => agree(more, 'Un altro compito', `Altri ${integer(more)} compiti`),
  distractors: (tools) => html`I distrattori sono strumenti che non servono a nessun compito: ${tools}.`,
  noCallers: 'Nessun modello li ha chiamati.',
  callers: (models, number) => html`${models} ne ${agree(number, 'ha', 'hanno')} chiamato almeno uno.`,
  lastColumns: 'Le ultime colonne contano le chiamate di tutti gli episodi, anche di quelli superati.',
  tableLabel: 'Fallimenti per modello',
  failed: 'Falliti',
  refused: 'Chiamate rifiutate',
  refusedHint: 'Chiamate agli strumenti non eseguite, in tutti gli episodi',
  distractorCalls: 'Chiamate ai distrattori',
  commonest: 'I fallimenti più frequenti di ogni modello',
}

export const errors: Catalogue['errors'] = {
  summary: (errored, share) =>
    `Non è stato possibile valutare ${agree(errored, 'un episodio', episodes(errored))} (${percent(share)}) per un problema esterno al modello, come una chiave rifiutata o un timeout.`,
  remedy: (command, errored) => html`${command} ${agree(errored, 'lo', 'li')} esegue di nuovo.`,
}
