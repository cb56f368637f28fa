import { commonTools, NO_TOOLS, toolkit } from '../toolkit.ts'
import { type OpenWorld, shareRows } from '../world.ts'
import { flightTools } from './flights.ts'
import type { AirlineRecords } from './records.ts'
import { reservationTools } from './reservations.ts'
import { CERTIFICATE_IDS, userTools } from './users.ts'

const tools = { ...userTools, ...flightTools, ...reservationTools, ...commonTools }

/** Seats, and all of a user but the certificates that the agent sends. */
const SIDE_EFFECTS = new RegExp(String.raw`^flight\.|^user\.(?!payment_methods\.(${CERTIFICATE_IDS.join('|')}))`)

export function airlineWorld(records: AirlineRecords): OpenWorld {
  const flights = shareRows(records.flights, (flight) => flight.flight_number)
  const users = shareRows(records.users, (user) => user.user_id)
  const reservations = shareRows(records.reservations, (reservation) => reservation.reservation_id)
  return () => {
    const tables = { reservation: reservations(), user: users(), flight: flights() }
    const toolkits = { agent: toolkit('AirlineTools', tools, tables), user: NO_TOOLS }
    return { tables, toolkits, sideEffects: SIDE_EFFECTS }
  }
}
