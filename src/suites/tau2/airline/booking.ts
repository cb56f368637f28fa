import { z } from 'zod'
import { dumps } from '../python/json.ts'
import { floatText, isFloat } from '../python/numbers.ts'
import { buildRecord, laxInt } from '../python/pydantic.ts'
import { entry, fail, iterate, repr } from '../python/values.ts'
import { type Arguments, array, choice, int, object, type Tau2Tool, text } from '../toolkit.ts'
import { buildFlights, FLIGHT, quoteLeg, ROUTE, takeSeats } from './flights.ts'
import { type Airline, CABINS, FLIGHT_TYPES, type User } from './records.ts'
import { buildPassengers, findUser, PASSENGERS, saveMethod, USER_ID } from './users.ts'

const RESERVATION_IDS = ['HATHAT', 'HATHAU', 'HATHAV']
const NOW = '2024-05-15T15:00:00'
const INSURANCE_PRICE = 30
export const BAG_PRICE = 50

export const CABIN = choice(CABINS, 'The cabin, which is the same on every flight.')
export const BAGS = {
  total_baggages: int('How many checked bags the reservation has in all.'),
  nonfree_baggages: int('How many of those are paid for.'),
}

export const paymentSchema = z.object({ payment_id: z.string(), amount: laxInt })
export type Payment = z.output<typeof paymentSchema>

const tripSchema = z.object({
  origin: z.string(),
  destination: z.string(),
  flight_type: z.enum(FLIGHT_TYPES),
  cabin: z.enum(CABINS),
  total_baggages: laxInt,
  nonfree_baggages: laxInt,
  insurance: z.enum(['yes', 'no']),
})

function checkFunds(user: User, { payment_id, amount }: Payment): void {
  const method = entry(user.payment_methods, payment_id) ?? fail(`Payment method ${payment_id} not found`)
  if ('amount' in method && method.amount < amount) fail(`Not enough balance in payment method ${payment_id}`)
}

/** A certificate is used up, whatever its balance. One that is listed twice fails here, and earlier debits are kept. */
function collect(airline: Airline, userId: string, { payment_id, amount }: Payment): void {
  const user = findUser(airline, userId)
  const { [payment_id]: method = fail(repr(payment_id)), ...others } = user.payment_methods
  if (method.source === 'gift_card') saveMethod(airline, user, { ...method, amount: method.amount - amount })
  if (method.source === 'certificate') airline.user.set({ ...user, payment_methods: others })
}

function book(airline: Airline, args: Arguments): string {
  const wanted = buildFlights(args.flights)
  const passengers = buildPassengers(args.passengers)
  const payments = iterate(args.payment_methods).map((payment) => buildRecord('Payment', paymentSchema, payment))
  const user = findUser(airline, args.user_id)
  const id = RESERVATION_IDS.find((free) => !airline.reservation.get(free)) ?? fail('Too many reservations')
  const { total_baggages, nonfree_baggages, insurance, ...trip } = buildRecord('Reservation', tripSchema, args)

  const flights = wanted.map((flight) => quoteLeg(airline, flight, trip.cabin, passengers.length))
  const fare = flights.reduce((sum, { price }) => sum + price, insurance === 'yes' ? INSURANCE_PRICE : 0)
  const total = fare * passengers.length + BAG_PRICE * nonfree_baggages
  for (const payment of payments) checkFunds(user, payment)
  const paid = payments.reduce((sum, { amount }) => sum + amount, 0)
  if (paid !== total) {
    const shown = isFloat(args.nonfree_baggages) ? floatText(total) : total
    fail(`Payment amount does not add up, total price is ${shown}, but paid ${paid}`)
  }

  for (const payment of payments) collect(airline, user.user_id, payment)
  for (const leg of flights) takeSeats(airline, leg, trip.cabin, passengers.length)
  airline.user.set({ ...findUser(airline, user.user_id), reservations: [...user.reservations, id] })
  return dumps(
    airline.reservation.set({
      reservation_id: id,
      user_id: user.user_id,
      ...trip,
      flights,
      passengers,
      payment_history: payments,
      created_at: NOW,
      total_baggages,
      nonfree_baggages,
      insurance,
      status: null,
    }),
  )
}

export const bookingTool: Tau2Tool<Airline> = {
  description: 'Book a new reservation and take payment for it.',
  parameters: {
    user_id: USER_ID,
    ...ROUTE,
    flight_type: choice(FLIGHT_TYPES, 'Whether the trip comes back.'),
    cabin: CABIN,
    flights: array(FLIGHT, 'Every flight of the trip, in order.'),
    passengers: PASSENGERS,
    payment_methods: array(
      object({ payment_id: text("The id of a payment method in the user's profile."), amount: int('Dollars.') }),
      'What each method pays. The amounts add up to the total price.',
    ),
    ...BAGS,
    insurance: choice(['yes', 'no'], 'Whether the user buys travel insurance.'),
  },
  run: book,
}
