// The tools that book, show, change and cancel a reservation.
import { z } from 'zod'
import { dumps } from '../python/json.ts'
import { floatText, isFloat, numberOf } from '../python/numbers.ts'
import { buildRecord, laxInt } from '../python/pydantic.ts'
import { entry, fail, hashable, iterate, repr, str, typeName } from '../python/values.ts'
import { type Arguments, array, choice, int, object, type Tau2Tools, text } from '../toolkit.ts'
import { buildFlights, FLIGHT, quoteLeg, ROUTE, takeSeats } from './flights.ts'
import { type Airline, CABINS, FLIGHT_TYPES, type FlightReservation, type Leg, type User } from './records.ts'
import { buildPassengers, findUser, PASSENGERS, saveMethod, USER_ID } from './users.ts'

const RESERVATION_IDS = ['HATHAT', 'HATHAU', 'HATHAV']
const NOW = '2024-05-15T15:00:00'
const INSURANCE_PRICE = 30
const BAG_PRICE = 50

const CABIN = choice(CABINS, 'The cabin, which is the same on every flight.')
const BAGS = {
  total_baggages: int('How many checked bags the reservation has in all.'),
  nonfree_baggages: int('How many of those are paid for.'),
}

const paymentSchema = z.object({ payment_id: z.string(), amount: laxInt })
type Payment = z.output<typeof paymentSchema>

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
  const fare = fareOf(flights) + (insurance === 'yes' ? INSURANCE_PRICE : 0)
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

const RESERVATION_ID = text('The id of a reservation, such as "AB12CD".')
const PAYMENT_ID = text(
  'The id of the payment method in the user\'s profile that pays or is refunded, such as "gift_card_0000000".',
)

function findReservation(airline: Airline, id: unknown): FlightReservation {
  return airline.reservation.get(hashable(id)) ?? fail(`Reservation ${str(id)} not found`)
}

/** Charges an amount, or refunds a negative one, and returns the new history. The method is checked even for 0. */
function charge(airline: Airline, reservation: FlightReservation, id: unknown, amount: number): Payment[] {
  const user = findUser(airline, reservation.user_id)
  const method = entry(user.payment_methods, id) ?? fail('Payment method not found')
  if (method.source === 'certificate') fail('Certificate cannot be used to update reservation')
  if (method.source === 'gift_card' && method.amount < amount) fail('Gift card balance is not enough')
  if (amount === 0) return reservation.payment_history
  const payment = buildRecord('Payment', paymentSchema, { payment_id: method.id, amount })
  if (method.source === 'gift_card') saveMethod(airline, user, { ...method, amount: method.amount - amount })
  return [...reservation.payment_history, payment]
}

function fareOf(legs: Leg[]): number {
  return legs.reduce((sum, { price }) => sum + price, 0)
}

function addedBags(wanted: unknown, held: unknown): number {
  const [after, before] = [numberOf(wanted), numberOf(held)]
  if (after === undefined || before === undefined) {
    fail(`unsupported operand type(s) for -: '${typeName(wanted)}' and '${typeName(held)}'`)
  }
  return Math.max(0, after - before)
}

export const reservationTools: Tau2Tools<Airline> = {
  book_reservation: {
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
  },
  get_reservation_details: {
    description: "Show a reservation's flights, passengers, bags and payments.",
    parameters: { reservation_id: RESERVATION_ID },
    run: (airline, { reservation_id }) => dumps(findReservation(airline, reservation_id)),
  },
  cancel_reservation: {
    description: 'Cancel a whole reservation.',
    parameters: { reservation_id: RESERVATION_ID },
    run(airline, { reservation_id }) {
      const reservation = findReservation(airline, reservation_id)
      // Subtracting keeps a payment of 0 from becoming -0, which an integer cannot be.
      const refunds = reservation.payment_history.map((payment) => ({ ...payment, amount: 0 - payment.amount }))
      const payment_history = [...reservation.payment_history, ...refunds]
      return dumps(airline.reservation.set({ ...reservation, payment_history, status: 'cancelled' }))
    },
  },
  update_reservation_flights: {
    description: "Change a reservation's flights or cabin, and charge or refund the difference.",
    parameters: {
      reservation_id: RESERVATION_ID,
      cabin: CABIN,
      flights: array(FLIGHT, 'Every flight that the reservation will have, including those that stay as they are.'),
      payment_id: PAYMENT_ID,
    },
    run(airline, { reservation_id, cabin, flights: given, payment_id }) {
      const wanted = buildFlights(given)
      const reservation = findReservation(airline, reservation_id)
      const seats = reservation.passengers.length
      const keepable = cabin === reservation.cabin ? reservation.flights : []
      const flights = wanted.map(
        (flight) =>
          keepable.find((leg) => leg.flight_number === flight.flight_number && leg.date === flight.date) ??
          quoteLeg(airline, flight, cabin, seats),
      )
      const difference = (fareOf(flights) - fareOf(reservation.flights)) * seats
      const payment_history = charge(airline, reservation, payment_id, difference)
      return dumps(airline.reservation.set({ ...reservation, cabin, flights, payment_history }))
    },
  },
  update_reservation_baggages: {
    description: "Set a reservation's checked bags, and charge for the paid ones that are new.",
    parameters: { reservation_id: RESERVATION_ID, ...BAGS, payment_id: PAYMENT_ID },
    run(airline, { reservation_id, total_baggages, nonfree_baggages, payment_id }) {
      const reservation = findReservation(airline, reservation_id)
      const price = BAG_PRICE * addedBags(nonfree_baggages, reservation.nonfree_baggages)
      const payment_history = charge(airline, reservation, payment_id, price)
      return dumps(airline.reservation.set({ ...reservation, payment_history, total_baggages, nonfree_baggages }))
    },
  },
  update_reservation_passengers: {
    description: "Replace a reservation's passengers. Their number cannot change.",
    parameters: { reservation_id: RESERVATION_ID, passengers: PASSENGERS },
    run(airline, { reservation_id, passengers: given }) {
      const passengers = buildPassengers(given)
      const reservation = findReservation(airline, reservation_id)
      if (passengers.length !== reservation.passengers.length) fail('Number of passengers does not match')
      return dumps(airline.reservation.set({ ...reservation, passengers }))
    },
  },
}
