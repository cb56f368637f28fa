// The steps that the reference solutions are made of. They see the world only through the tools, as a model does.
import type { Call, Scenario } from '../module/published-types.ts'
import type { Agency, AgencyFlight, Hotel } from './agency.ts'
import type { Trip } from './tools.ts'

/** A task's reference solution and its typical mistake. */
export type Solutions = Required<Pick<Scenario<Agency>, 'solve' | 'mistake'>>

export interface Stay {
  citta: string
  check_in: string
  notti: number
}

export function flights(call: Call, leg: Trip): AgencyFlight[] {
  return call<{ voli: AgencyFlight[] }>('cerca_volo', leg).voli
}

export function hotels(call: Call, citta: string, stelle?: number): Hotel[] {
  return call<{ hotel: Hotel[] }>('cerca_hotel', { citta, stelle }).hotel
}

export function bookFlight(call: Call, { id }: AgencyFlight, passeggero: string): void {
  call('prenota_volo', { id_volo: id, passeggero })
}

export function bookHotel(call: Call, { id }: Hotel, ospite: string, { check_in, notti }: Stay): void {
  call('prenota_hotel', { id_hotel: id, ospite, check_in, notti })
}

export function offerPrice(offer: AgencyFlight | Hotel): number {
  return 'prezzo_eur' in offer ? offer.prezzo_eur : offer.prezzo_notte_eur
}

export function first<Offer>([offer]: Offer[]): Offer {
  if (offer === undefined) throw new Error('The search found nothing.')
  return offer
}

/** A tie would give a task two right answers, so it is an error in the data. */
export function cheapest<Offer extends AgencyFlight | Hotel>(offers: Offer[]): Offer {
  const lowest = Math.min(...offers.map(offerPrice))
  const tied = offers.filter((offer) => offerPrice(offer) === lowest)
  if (tied.length > 1) throw new Error(`${tied.length} offers share the lowest price, ${lowest}.`)
  return first(tied)
}
