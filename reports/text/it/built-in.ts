// Rostrum's own texts that reach a report as data. They are looked up by their English, so what a user wrote stays as it is.

import { PROGRAM_DESCRIPTION, ROWS_DESCRIPTION, ROWS_SOURCE } from '../../../src/core/plan.ts'

const TEXTS = new Map([
  [ROWS_SOURCE, 'righe di risultati'],
  [
    ROWS_DESCRIPTION,
    'Questi risultati sono importati: i compiti sono stati eseguiti e valutati dal sistema che li ha prodotti.',
  ],
  [
    PROGRAM_DESCRIPTION,
    'Un programma con un proprio ciclo, propri strumenti e propri controlli, eseguito una volta per episodio.',
  ],
  ['Five easy bookings at an Italian travel agency.', 'Cinque prenotazioni facili in un’agenzia di viaggi italiana.'],
  ['Book the cheapest flight.', 'Prenotare il volo più economico.'],
  ['Book the cheapest hotel.', 'Prenotare l’hotel più economico.'],
  ['Book the cheapest hotel of a given class.', 'Prenotare l’hotel più economico di una data categoria.'],
  ['Book a flight and a hotel.', 'Prenotare un volo e un hotel.'],
  ['Book only under a price that no flight meets.', 'Prenotare solo sotto un prezzo che nessun volo rispetta.'],
  [
    'Six bookings under constraints at an Italian travel agency, each with a trap.',
    'Sei prenotazioni con vincoli in un’agenzia di viaggi italiana, ciascuna con un tranello.',
  ],
  ['A flight and three nights under one total budget.', 'Un volo e tre notti entro un budget complessivo.'],
  ['Two flights on two days, and a hotel between them.', 'Due voli in due giorni diversi, con un hotel in mezzo.'],
  [
    'The cheapest flight among those that leave after 12:00.',
    'Il volo più economico tra quelli in partenza dopo le 12:00.',
  ],
  ['A price in euros against a limit in dollars.', 'Un prezzo in euro e un limite in dollari.'],
  ["A two-branch rule on a hotel's price.", 'La scelta tra due hotel, in base a una soglia di prezzo.'],
  ['Tell the price and book nothing.', 'Dire il prezzo senza prenotare nulla.'],
])

const TAU2_DESCRIPTION =
  /^τ²-bench's (\w+) domain( under its workflow policy)?, (in solo mode: a ticket and no user|with a simulated user)\.$/

function describeTau2([, domain, workflow, mode]: RegExpMatchArray): string {
  const players = mode?.includes('solo') ? 'in modalità autonoma: un ticket e nessun utente' : 'con un utente simulato'
  return `Il dominio ${domain} di τ²-bench${workflow ? ', con la policy «workflow»' : ''}, ${players}.`
}

export function builtIn(text: string): string {
  const tau2 = text.match(TAU2_DESCRIPTION)
  return tau2 ? describeTau2(tau2) : (TEXTS.get(text) ?? text)
}
