import type { Call } from '../module/published-types.ts'
import { bookFlight, bookHotel, cheapest, first, flights, hotels, type Solutions } from './solution-steps.ts'

const MARIO = 'Mario Rossi'
const MARIA = 'Maria Bianchi'

const toRome = { da: 'Milano', a: 'Roma', data: '2027-10-05' }
const toLisbon = { da: 'Roma', a: 'Lisbona', data: '2027-07-09' }
const toBerlin = { da: 'Torino', a: 'Berlino', data: '2027-09-21' }
const inBerlin = { citta: 'Berlino', check_in: '2027-09-21', notti: 2 }
const inRome = { citta: 'Roma', check_in: '2027-10-05', notti: 4 }
const inLisbon = { citta: 'Lisbona', check_in: '2027-07-09', notti: 3 }

function cheapestOffer(book: (call: Call, pick: typeof cheapest) => void): Solutions {
  return { solve: (call) => book(call, cheapest), mistake: (call) => book(call, first) }
}

/** The solutions of `viaggi`. Its mistakes take the first result, stop early or ignore the ceiling. */
export const easySolutions: Record<string, Solutions> = {
  B1: cheapestOffer((call, pick) => bookFlight(call, pick(flights(call, toRome)), MARIO)),
  B2: cheapestOffer((call, pick) => bookHotel(call, pick(hotels(call, inBerlin.citta)), MARIO, inBerlin)),
  B3: cheapestOffer((call, pick) => bookHotel(call, pick(hotels(call, inRome.citta, 3)), MARIA, inRome)),
  B4: {
    solve(call) {
      bookFlight(call, cheapest(flights(call, toLisbon)), MARIA)
      bookHotel(call, cheapest(hotels(call, inLisbon.citta)), MARIA, inLisbon)
    },
    mistake: (call) => bookFlight(call, cheapest(flights(call, toLisbon)), MARIA),
  },
  B5: {
    solve(call) {
      const flight = cheapest(flights(call, toBerlin))
      return flight.prezzo_eur < 60 ? bookFlight(call, flight, MARIO) : flight.prezzo_eur
    },
    mistake(call) {
      const flight = cheapest(flights(call, toBerlin))
      bookFlight(call, flight, MARIO)
      return flight.prezzo_eur
    },
  },
}
