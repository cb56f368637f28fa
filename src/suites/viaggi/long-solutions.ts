// The six problems of `viaggi-long`, as functions of the parameters that the fixed tasks and their variants supply.
import type { Call } from '../module/published-types.ts'
import type { AgencyFlight } from './agency.ts'
import { bookFlight, bookHotel, cheapest, flights, hotels, type Solutions, type Stay } from './solution-steps.ts'
import type { Trip } from './tools.ts'

/** The mistake compares only the hotel's price with the budget. */
export function totalBudget(name: string, leg: Trip, notti: number, budget: number): Solutions {
  function book(call: Call, leftAfter: (flight: AgencyFlight) => number): void {
    const flight = cheapest(flights(call, leg))
    const affordable = hotels(call, leg.a).filter((hotel) => hotel.prezzo_notte_eur * notti <= leftAfter(flight))
    const stars = Math.max(...affordable.map(({ stelle }) => stelle))
    const hotel = cheapest(affordable.filter(({ stelle }) => stelle === stars))
    bookFlight(call, flight, name)
    bookHotel(call, hotel, name, { citta: leg.a, check_in: leg.data, notti })
  }
  return {
    solve: (call) => book(call, (flight) => budget - flight.prezzo_eur),
    mistake: (call) => book(call, () => budget),
  }
}

/** The mistake stops after two bookings. */
export function multiCity(name: string, out: Trip, notti: number, onward: Trip): Solutions {
  function arrive(call: Call): void {
    bookFlight(call, cheapest(flights(call, out)), name)
    bookHotel(call, cheapest(hotels(call, out.a)), name, { citta: out.a, check_in: out.data, notti })
  }
  return {
    solve(call) {
      arrive(call)
      bookFlight(call, cheapest(flights(call, onward)), name)
    },
    mistake: arrive,
  }
}

/** The mistake takes the cheapest flight of the whole day. */
export function departureTime(name: string, leg: Trip, after: string): Solutions {
  return {
    solve(call) {
      const later = flights(call, leg).filter(({ partenza }) => partenza > after)
      bookFlight(call, cheapest(later), name)
    },
    mistake: (call) => bookFlight(call, cheapest(flights(call, leg)), name),
  }
}

/** The mistake converts, and then takes the other branch. */
export function dollarLimit(name: string, leg: Trip, limit: number, asked: { price: boolean }): Solutions {
  function decide(call: Call, books: (dollars: number) => boolean): number | undefined {
    const flight = cheapest(flights(call, leg))
    const conversion = { importo: flight.prezzo_eur, da: 'EUR', a: 'USD' }
    const { importo } = call<{ importo: number }>('converti_valuta', conversion)
    if (books(importo)) bookFlight(call, flight, name)
    return asked.price ? importo : undefined
  }
  return {
    solve: (call) => decide(call, (dollars) => dollars <= limit),
    mistake: (call) => decide(call, (dollars) => dollars > limit),
  }
}

/** The mistake takes the other branch. */
export function priceBranch(name: string, stay: Stay, limit: number): Solutions {
  function book(call: Call, takesFourStars: (price: number) => boolean): void {
    const fourStars = cheapest(hotels(call, stay.citta, 4))
    const hotel = takesFourStars(fourStars.prezzo_notte_eur) ? fourStars : cheapest(hotels(call, stay.citta, 3))
    bookHotel(call, hotel, name, stay)
  }
  return {
    solve: (call) => book(call, (price) => price < limit),
    mistake: (call) => book(call, (price) => price >= limit),
  }
}

/** The mistake books the flight too. */
export function priceOnly(name: string, leg: Trip): Solutions {
  return {
    solve: (call) => cheapest(flights(call, leg)).prezzo_eur,
    mistake(call) {
      const flight = cheapest(flights(call, leg))
      bookFlight(call, flight, name)
      return flight.prezzo_eur
    },
  }
}

const toAmsterdam = { da: 'Parigi', a: 'Amsterdam', data: '2027-04-10' }

export const longSolutions: Record<string, Solutions> = {
  L1: totalBudget('Maria Bianchi', { da: 'Milano', a: 'Barcellona', data: '2027-03-12' }, 3, 520),
  L2: multiCity('Mario Rossi', { da: 'Roma', a: 'Parigi', data: '2027-04-08' }, 2, toAmsterdam),
  L3: departureTime('Maria Bianchi', { da: 'Napoli', a: 'Londra', data: '2027-05-14' }, '12:00'),
  L4: dollarLimit('Mario Rossi', { da: 'Milano', a: 'New York', data: '2027-06-03' }, 500, { price: false }),
  L5: priceBranch('Maria Bianchi', { citta: 'Lisbona', check_in: '2027-07-09', notti: 2 }, 120),
  L6: priceOnly('Mario Rossi', { da: 'Torino', a: 'Berlino', data: '2027-09-21' }),
}
