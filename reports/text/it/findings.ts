import type { FindingClauses, NamedRecord } from '../../../src/core/finding.ts'
import { agree, count, integer } from './format.ts'

/** The verbs of the built-in suites, and the likeliest ones of users' own. */
const PARTICIPLES = new Map(
  Object.entries({
    added: 'aggiunto',
    booked: 'prenotato',
    bought: 'acquistato',
    called: 'chiamato',
    canceled: 'annullato',
    cancelled: 'annullato',
    changed: 'modificato',
    closed: 'chiuso',
    created: 'creato',
    deleted: 'eliminato',
    lent: 'prestato',
    opened: 'aperto',
    ordered: 'ordinato',
    paid: 'pagato',
    refunded: 'rimborsato',
    removed: 'rimosso',
    reserved: 'prenotato',
    returned: 'restituito',
    sent: 'inviato',
    updated: 'aggiornato',
  }),
)

/** A suite that is written in Italian gives its own participle. Any other verb gives way to a general one. */
function participle({ verb }: NamedRecord): string {
  return PARTICIPLES.get(verb) ?? (/^\p{L}+[st]o(?!\p{L})/u.test(verb) ? verb : 'registrato')
}

const name = ({ label, neutralLabel }: NamedRecord): string => neutralLabel ?? label
const action = (record: NamedRecord): string => `ha ${participle(record)} ${name(record)}`

export const clauses: FindingClauses = {
  wrong_record: ({ made, expected }) => `${action(made)} invece di ${name(expected)}`,
  wrong_fields({ made, fields, more }) {
    const wrong = fields.map(({ path, actual, expected }) => {
      if (actual === null) return `${path} assente (valore atteso: ${expected})`
      return expected === null
        ? `${path} = ${actual} (campo non previsto)`
        : `${path} = ${actual} invece di ${expected}`
    })
    const rest = more > 0 ? ` e ${agree(more, 'un’altra differenza', `altre ${integer(more)} differenze`)}` : ''
    return `${action(made)} con ${wrong.join(', ')}${rest}`
  },
  missing_record: ({ expected }) => `non ${action(expected)}`,
  unwanted_record: ({ made }) => `${action(made)} senza che fosse richiesto`,
  untold_fact: ({ fact }) => `non ha mai comunicato ${fact}`,
  wrong_answer({ given, expected, judge }) {
    const verdict =
      given === null
        ? `non ha risposto; la risposta attesa era ${expected}`
        : `ha risposto ${given} invece di ${expected}`
    return judge ? `${verdict} (giudizio di ${judge})` : verdict
  },
  no_tool_call: () => 'non ha chiamato nessuno strumento',
  refused_calls: ({ count: refused, tool, problem }) =>
    refused === 1
      ? `una chiamata a uno strumento è stata rifiutata (${tool}: ${problem})`
      : `${integer(refused)} chiamate agli strumenti sono state rifiutate (l’ultima, ${tool}: ${problem})`,
  too_many_refusals: () => 'troppe chiamate agli strumenti sono state rifiutate',
  swallowed_call: ({ tokens }) =>
    `ha generato ${integer(tokens)} token, ma la risposta è arrivata vuota: probabilmente il suo server ha scartato una chiamata malformata a uno strumento`,
  turn_limit: ({ turns }) => `non aveva ancora finito al limite di ${count(turns, 'turno', 'turni')}`,
  cost_limit: () => 'ha raggiunto il limite di costo per episodio',
  cut_off: ({ tokens }) =>
    tokens ? `la risposta è stata troncata a ${integer(tokens)} token` : 'la risposta è stata troncata',
  failed_assertions: ({ assertions }) =>
    `alla fine ${assertions.map(({ call, value }) => `${call} risulta ${value ? 'vero' : 'falso'}`).join(' e ')}`,
  unmet_claims: ({ claims }) =>
    `secondo il giudice ${agree(claims.length, 'non è soddisfatto il requisito', 'non sono soddisfatti i requisiti')} ${claims.join(', ')}`,
  message_for_tool_call: () => 'ha scritto un messaggio quando doveva chiamare uno strumento o "done"',
  ended_as: ({ termination }) => `τ²-bench ha chiuso l’episodio con ${termination}`,
  program_limit: ({ limit }) =>
    `al programma è stata rifiutata una chiamata perché aveva raggiunto il limite di ${limit === 'turn_limit' ? 'turni' : 'costo'}`,
  program_timeout: () => 'il programma ha esaurito il tempo a disposizione',
  program_failed: ({ line }) => `il programma è terminato con codice 1${line ? `: ${line}` : ''}`,
  no_verdict: () => 'la riga importata non ha un esito',
  no_reason: () => 'la suite lo considera fallito, senza indicarne il motivo',
  suite_reason: ({ text }) => text,
  more: ({ count: more }) => agree(more, 'più un altro problema', `più altri ${integer(more)} problemi`),
}
