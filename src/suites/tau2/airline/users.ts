import { z } from 'zod'
import { build, laxFloat } from '../python/build.ts'
import { dumpsFloats } from '../python/json.ts'
import { fail, hashable, itemsOf, str } from '../python/values.ts'
import { integer, list, object, type Tools, text } from '../toolkit.ts'
import { type Airline, type PaymentMethod, passengerSchema, type Reservation, type User } from './records.ts'

export const CERTIFICATE_IDS = ['certificate_3221322', 'certificate_3221323', 'certificate_3221324']
const certificateSchema = z.object({ amount: laxFloat })

export const USER_ID = text('The id of a user, such as "ada_byron_1815".')
export const PASSENGERS = list(
  object({
    first_name: text('First name.'),
    last_name: text('Last name.'),
    dob: text('Date of birth, as YYYY-MM-DD.'),
  }),
  'Everyone who travels.',
)

export function buildPassengers(passengers: unknown): Reservation['passengers'] {
  return itemsOf(passengers).map((passenger) => build('Passenger', passengerSchema, passenger))
}

export function findUser(airline: Airline, id: unknown): User {
  return airline.user.get(hashable(id)) ?? fail(`User ${str(id)} not found`)
}

export function saveMethod(airline: Airline, user: User, method: PaymentMethod): void {
  airline.user.set({ ...user, payment_methods: { ...user.payment_methods, [method.id]: method } })
}

export const userTools: Tools<Airline> = {
  get_user_details: {
    description: "Show a user's profile, with their payment methods and the ids of their reservations.",
    parameters: { user_id: USER_ID },
    run: (airline, { user_id }) => dumpsFloats(findUser(airline, user_id)),
  },
  send_certificate: {
    description: 'Give a user a travel certificate. It cannot be taken back.',
    parameters: { user_id: USER_ID, amount: integer('Its worth in dollars.') },
    run(airline, { user_id, amount }) {
      const user = findUser(airline, user_id)
      const id = CERTIFICATE_IDS.find((free) => !(free in user.payment_methods)) ?? fail('Too many certificates')
      saveMethod(airline, user, { source: 'certificate', id, ...build('Certificate', certificateSchema, { amount }) })
      return `Certificate ${id} added to user ${user.user_id} with amount ${str(amount)}.`
    },
  },
}
