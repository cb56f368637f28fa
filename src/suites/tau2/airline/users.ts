import { z } from 'zod'
import { dumpsFloats } from '../python/json.ts'
import { buildRecord, laxFloat } from '../python/pydantic.ts'
import { fail, hashable, iterate, str } from '../python/values.ts'
import { array, int, object, type Tau2Tools, text } from '../toolkit.ts'
import { type Airline, type FlightReservation, type PaymentMethod, passengerSchema, type User } from './records.ts'

export const CERTIFICATE_IDS = ['certificate_3221322', 'certificate_3221323', 'certificate_3221324']
const certificateSchema = z.object({ amount: laxFloat })

export const USER_ID = text('The id of a user, such as "ada_byron_1815".')
export const PASSENGERS = array(
  object({
    first_name: text('First name.'),
    last_name: text('Last name.'),
    dob: text('Date of birth, as YYYY-MM-DD.'),
  }),
  'Everyone who travels.',
)

export function buildPassengers(passengers: unknown): FlightReservation['passengers'] {
  return iterate(passengers).map((passenger) => buildRecord('Passenger', passengerSchema, passenger))
}

export function findUser(airline: Airline, id: unknown): User {
  return airline.user.get(hashable(id)) ?? fail(`User ${str(id)} not found`)
}

export function saveMethod(airline: Airline, user: User, method: PaymentMethod): void {
  airline.user.set({ ...user, payment_methods: { ...user.payment_methods, [method.id]: method } })
}

export const userTools: Tau2Tools<Airline> = {
  get_user_details: {
    description: "Show a user's profile, with their payment methods and the ids of their reservations.",
    parameters: { user_id: USER_ID },
    run: (airline, { user_id }) => dumpsFloats(findUser(airline, user_id)),
  },
  send_certificate: {
    description: 'Give a user a travel certificate. It cannot be taken back.',
    parameters: { user_id: USER_ID, amount: int('Its worth in dollars.') },
    run(airline, { user_id, amount }) {
      const user = findUser(airline, user_id)
      const id = CERTIFICATE_IDS.find((free) => !(free in user.payment_methods)) ?? fail('Too many certificates')
      const certificate = buildRecord('Certificate', certificateSchema, { amount })
      saveMethod(airline, user, { source: 'certificate', id, ...certificate })
      return `Certificate ${id} added to user ${user.user_id} with amount ${str(amount)}.`
    },
  },
}
