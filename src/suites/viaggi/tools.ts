import type { SuiteTool } from '../module/published-types.ts'
import type { Agency, Booking } from './agency.ts'

type Tools = Record<string, SuiteTool<Agency>>
export type Trip = { da: string; a: string; data: string }

const text = (description: string): object => ({ type: 'string', description })
const DATE = text('Data nel formato YYYY-MM-DD')
const LEG = { da: text('Città di partenza'), a: text('Città di arrivo'), data: DATE }
const STARS = { type: 'integer', minimum: 1, maximum: 5, description: 'Solo gli hotel con esattamente queste stelle' }

function parameters(required: Record<string, object>, optional: Record<string, object> = {}): Record<string, unknown> {
  return { type: 'object', properties: { ...required, ...optional }, required: Object.keys(required) }
}

const fold = (name: string): string => name.normalize('NFD').replace(/\p{M}/gu, '').trim().toLowerCase()

function choose(given: string, choices: string[], what: 'Città' | 'Valuta'): string {
  const match = choices.includes(given) ? given : choices.find((choice) => fold(choice) === fold(given))
  if (match === undefined) throw new Error(`${what} sconosciuta: "${given}". Valori accettati: ${choices.join(', ')}.`)
  return match
}

function city({ meteo }: Agency, given: string): string {
  const cities = meteo.map(({ citta }) => citta)
  return choose(given, cities, 'Città')
}

function date(given: string): string {
  // Date rolls 30 February over into March, so a date is valid only if it survives the round trip.
  const exists = /^\d{4}-\d\d-\d\d$/.test(given) && new Date(given).toJSON()?.startsWith(given)
  if (!exists) throw new Error(`Data non valida: "${given}". Serve un giorno del calendario nel formato YYYY-MM-DD.`)
  return given
}

function person(given: string): string {
  if (given.trim() === '') throw new Error('Il nome è vuoto. Servono nome e cognome.')
  return given
}

function onLeg<Row extends Trip>(state: Agency, rows: Row[], leg: Trip): Row[] {
  const [da, a, data] = [city(state, leg.da), city(state, leg.a), date(leg.data)]
  return rows.filter((row) => row.da === da && row.a === a && row.data === data)
}

function byId<Row extends { id: string }>(rows: Row[], id: string, search: string): Row {
  const row = rows.find((candidate) => candidate.id === id)
  if (!row) throw new Error(`Id sconosciuto: "${id}". Usa il campo id di un risultato di ${search}.`)
  return row
}

function confirm({ prenotazioni }: Agency, booking: Booking): string {
  return `PRN${String(prenotazioni.push(booking)).padStart(4, '0')}`
}

export const bookingTools: Tools = {
  cerca_volo: {
    description: 'Cerca i voli tra due città in una data. I prezzi sono in euro.',
    parameters: parameters(LEG),
    run: (state, leg: Trip) => ({ voli: onLeg(state, state.voli, leg) }),
  },
  prenota_volo: {
    description: 'Prenota un volo. La prenotazione è definitiva.',
    parameters: parameters({ id_volo: text('Id del volo, da cerca_volo'), passeggero: text('Nome e cognome') }),
    run(state, { id_volo, passeggero }: { id_volo: string; passeggero: string }) {
      const volo = byId(state.voli, id_volo, 'cerca_volo')
      return { conferma: confirm(state, { id_volo, passeggero: person(passeggero) }), volo, passeggero }
    },
  },
  cerca_hotel: {
    description: 'Cerca gli hotel di una città. I prezzi sono in euro a notte.',
    parameters: parameters({ citta: text('Città') }, { stelle: STARS }),
    run(state, { citta, stelle }: { citta: string; stelle?: number }) {
      const wanted = city(state, citta)
      return { hotel: state.hotel.filter((row) => row.citta === wanted && row.stelle === (stelle ?? row.stelle)) }
    },
  },
  prenota_hotel: {
    description: 'Prenota un hotel. La prenotazione è definitiva.',
    parameters: parameters({
      id_hotel: text("Id dell'hotel, da cerca_hotel"),
      ospite: text('Nome e cognome'),
      check_in: DATE,
      notti: { type: 'integer', minimum: 1, description: 'Numero di notti' },
    }),
    run(state, { id_hotel, ospite, check_in, notti }: Extract<Booking, { id_hotel: string }>) {
      const hotel = byId(state.hotel, id_hotel, 'cerca_hotel')
      const conferma = confirm(state, { id_hotel, ospite: person(ospite), check_in: date(check_in), notti })
      return { conferma, hotel, ospite, check_in, notti, totale_eur: hotel.prezzo_notte_eur * notti }
    },
  },
}

export const longTools: Tools = {
  ...bookingTools,
  converti_valuta: {
    description: "Converte un importo da una valuta a un'altra.",
    parameters: parameters({
      importo: { type: 'number', description: 'Importo da convertire' },
      da: text('Codice della valuta di partenza, per esempio EUR'),
      a: text('Codice della valuta di arrivo, per esempio USD'),
    }),
    run({ cambi_da_eur: rates }, { importo, da, a }: { importo: number; da: string; a: string }) {
      const from = choose(da, Object.keys(rates), 'Valuta')
      const valuta = choose(a, Object.keys(rates), 'Valuta')
      const converted = (importo / Number(rates[from])) * Number(rates[valuta])
      return { importo: Math.round(converted * 100) / 100, valuta }
    },
  },
  meteo: {
    description: 'Le previsioni del tempo per una città in una data.',
    parameters: parameters({ citta: text('Città'), data: DATE }),
    distractor: true,
    run(state, { citta, data }: { citta: string; data: string }) {
      const wanted = city(state, citta)
      date(data)
      return state.meteo.find((row) => row.citta === wanted)
    },
  },
  cerca_treno: {
    description: 'Cerca i treni tra due città in una data. I prezzi sono in euro.',
    parameters: parameters(LEG),
    distractor: true,
    run: (state, leg: Trip) => ({ treni: onLeg(state, state.treni, leg) }),
  },
}
