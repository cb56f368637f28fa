import { dumps } from '../python/json.ts'
import { numberOf } from '../python/numbers.ts'
import { buildRecord } from '../python/pydantic.ts'
import { entry, fail, hashable, str, typeName } from '../python/values.ts'
import { array, type Tau2Tools, text } from '../toolkit.ts'
import { BAG_PRICE, BAGS, CABIN, type Payment, paymentSchema } from './booking.ts'
import { buildFlights, FLIGHT, quoteLeg } from './flights.ts'
import type { Airline, FlightReservation, Leg } from './records.ts'
import { buildPassengers, findUser, PASSENGERS, saveMethod } from './users.ts'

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
