// The order of the fields here is their order in a tool's output. A user's numbers are floats, and all others integers.
import { z } from 'zod'
import { orNull, rows } from '../schema-fields.ts'
import type { CopyOnWriteTable } from '../world.ts'

export const CABINS = ['business', 'economy', 'basic_economy'] as const
export const FLIGHT_TYPES = ['round_trip', 'one_way'] as const

const text = z.string()
const byCabin = z.record(text, z.int())

/** Only a day whose status is `available` has seats and prices. No tool shows the times of the others. */
const day = z.object({ status: text, available_seats: byCabin.optional(), prices: byCabin.optional() })

const flight = z.object({
  flight_number: text,
  origin: text,
  destination: text,
  scheduled_departure_time_est: text,
  scheduled_arrival_time_est: text,
  dates: z.record(text, day),
})

export const passengerSchema = z.object({ first_name: text, last_name: text, dob: text })

const paymentMethod = z.discriminatedUnion('source', [
  z.object({ source: z.literal('credit_card'), id: text, brand: text, last_four: text }),
  z.object({ source: z.enum(['gift_card', 'certificate']), id: text, amount: z.number() }),
])

const user = z.object({
  user_id: text,
  name: z.object({ first_name: text, last_name: text }),
  address: z.object({ address1: text, address2: orNull(text), city: text, country: text, state: text, zip: text }),
  email: text,
  dob: text,
  payment_methods: z.record(text, paymentMethod),
  saved_passengers: z.array(passengerSchema),
  membership: text,
  reservations: z.array(text),
})

const leg = z.object({ flight_number: text, origin: text, destination: text, date: text, price: z.int() })

const reservation = z.object({
  reservation_id: text,
  user_id: text,
  origin: text,
  destination: text,
  flight_type: text,
  // The tools that update these three store whatever they are given.
  cabin: z.unknown(),
  flights: z.array(leg),
  passengers: z.array(passengerSchema),
  payment_history: z.array(z.object({ payment_id: text, amount: z.int() })),
  created_at: text,
  total_baggages: z.unknown(),
  nonfree_baggages: z.unknown(),
  insurance: text,
  status: orNull(text),
})

export const airlineSchema = z.object({ flights: rows(flight), users: rows(user), reservations: rows(reservation) })

export type AirlineRecords = z.output<typeof airlineSchema>
export type Day = z.output<typeof day>
export type Flight = z.output<typeof flight>
export type Leg = z.output<typeof leg>
export type PaymentMethod = z.output<typeof paymentMethod>
export type User = z.output<typeof user>
export type FlightReservation = z.output<typeof reservation>

export type Airline = {
  flight: CopyOnWriteTable<Flight>
  user: CopyOnWriteTable<User>
  reservation: CopyOnWriteTable<FlightReservation>
}
