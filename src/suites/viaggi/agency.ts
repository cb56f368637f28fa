import type { RecordDescription } from '../module/published-types.ts'
import world from './world.json'

export type AgencyFlight = (typeof world.voli)[number]
export type Hotel = (typeof world.hotel)[number]

export type Booking =
  { id_volo: string; passeggero: string } | { id_hotel: string; ospite: string; check_in: string; notti: number }

/** The state of both travel suites. */
export type Agency = Omit<typeof world, 'cambi_da_eur'> & {
  cambi_da_eur: Record<string, number>
  prenotazioni: Booking[]
}

export const agency: Agency = { ...world, prenotazioni: [] }

/** The bookings, with each name in one spelling. */
export function outcome({ prenotazioni }: Agency): Booking[] {
  return prenotazioni.map((booking) =>
    'id_volo' in booking
      ? { ...booking, passeggero: tidyName(booking.passeggero) }
      : { ...booking, ospite: tidyName(booking.ospite) },
  )
}

function tidyName(name: string): string {
  const words = name.normalize('NFC').toLowerCase().trim().split(/\s+/)
  return words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join(' ')
}

export function describeRecord(booking: Booking, { voli, hotel }: Agency): RecordDescription {
  if ('id_volo' in booking) {
    const flight = voli.find(({ id }) => id === booking.id_volo)
    const label =
      flight && `${flight.id} ${flight.da}–${flight.a}, ${flight.data} ${flight.partenza}, ${flight.prezzo_eur}`
    return { kind: 'flight', subject: booking.id_volo, label, verb: 'booked' }
  }
  const stay = hotel.find(({ id }) => id === booking.id_hotel)
  const label = stay && `${stay.nome}, ${stay.stelle} stars, ${stay.prezzo_notte_eur}`
  const neutralLabel = stay && `${stay.nome}, ${stay.stelle}★, ${stay.prezzo_notte_eur}`
  return { kind: 'hotel', subject: booking.id_hotel, label, neutralLabel, verb: 'booked' }
}
