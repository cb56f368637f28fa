import { z } from 'zod'
import { dumps } from '../python/json.ts'
import { buildRecord } from '../python/pydantic.ts'
import { entry, fail, hashable, iterate, repr, str } from '../python/values.ts'
import { object, type Tau2Tools, text } from '../toolkit.ts'
import type { Airline, Day, Flight, Leg } from './records.ts'

const AIRPORTS = {
  SFO: 'San Francisco',
  JFK: 'New York',
  LAX: 'Los Angeles',
  ORD: 'Chicago',
  DFW: 'Dallas',
  DEN: 'Denver',
  SEA: 'Seattle',
  ATL: 'Atlanta',
  MIA: 'Miami',
  BOS: 'Boston',
  PHX: 'Phoenix',
  IAH: 'Houston',
  LAS: 'Las Vegas',
  MCO: 'Orlando',
  EWR: 'Newark',
  CLT: 'Charlotte',
  MSP: 'Minneapolis',
  DTW: 'Detroit',
  PHL: 'Philadelphia',
  LGA: 'LaGuardia',
}

const DATE = text('The day of departure, as YYYY-MM-DD.')
const FLIGHT_AND_DATE = { flight_number: text('The number of a flight, such as "HAT001".'), date: DATE }
export const FLIGHT = object(FLIGHT_AND_DATE)
export const ROUTE = {
  origin: text('The three-letter code of the airport to leave from.'),
  destination: text('The three-letter code of the airport to reach.'),
}

const flightInfoSchema = z.object({ flight_number: z.string(), date: z.string() })
type FlightInfo = z.output<typeof flightInfoSchema>

export function buildFlights(flights: unknown): FlightInfo[] {
  return iterate(flights).map((flight) => buildRecord('FlightInfo', flightInfoSchema, flight))
}

function findDay(airline: Airline, number: unknown, date: unknown): { flight: Flight; day: Day } {
  const flight = airline.flight.get(hashable(number)) ?? fail(`Flight ${str(number)} not found`)
  const day = entry(flight.dates, date) ?? fail(`Flight ${str(number)} not found on date ${str(date)}`)
  return { flight, day }
}

/** A leg at today's price, if the cabin has room. */
export function quoteLeg(airline: Airline, { flight_number, date }: FlightInfo, cabin: unknown, seats: number): Leg {
  const { flight, day } = findDay(airline, flight_number, date)
  if (day.status !== 'available') fail(`Flight ${flight_number} not available on date ${date}`)
  const free = entry(day.available_seats ?? {}, cabin) ?? fail(repr(cabin))
  if (free < seats) fail(`Not enough seats on flight ${flight_number}`)
  const price = entry(day.prices ?? {}, cabin) ?? fail(repr(cabin))
  return { flight_number, origin: flight.origin, destination: flight.destination, date, price }
}

export function takeSeats(airline: Airline, leg: Leg, cabin: string, seats: number): void {
  const { flight, day } = findDay(airline, leg.flight_number, leg.date)
  const available_seats = { ...day.available_seats, [cabin]: (day.available_seats?.[cabin] ?? 0) - seats }
  airline.flight.set({ ...flight, dates: { ...flight.dates, [leg.date]: { ...day, available_seats } } })
}

/** A null origin or destination matches any. */
function available(flights: Flight[], origin: unknown, destination: unknown, date: unknown): Flight[] {
  return flights.filter(
    (flight) =>
      (origin === null || flight.origin === origin) &&
      (destination === null || flight.destination === destination) &&
      entry(flight.dates, date)?.status === 'available',
  )
}

function searchResult(flight: Flight, date: unknown): Record<string, unknown> {
  const { flight_number, origin, destination, scheduled_departure_time_est, scheduled_arrival_time_est } = flight
  const { status, available_seats, prices } = entry(flight.dates, date) ?? {}
  const times = { scheduled_departure_time_est, scheduled_arrival_time_est }
  return { flight_number, origin, destination, status, ...times, date, available_seats, prices }
}

/** Quirks of the original: the next day is always in May 2024 and has no leading zero, and times compare as text. */
function connections(flights: Flight[], first: Flight, destination: unknown, date: string): Record<string, unknown>[] {
  const arrival = first.scheduled_arrival_time_est
  const onwardDate = arrival.includes('+1') ? `2024-05-${Number(date.slice(-2)) + 1}` : date
  return available(flights, first.destination, destination, onwardDate)
    .filter((second) => second.scheduled_departure_time_est >= arrival)
    .map((second) => searchResult(second, onwardDate))
}

export const flightTools: Tau2Tools<Airline> = {
  list_all_airports: {
    description: 'List the code and city of every airport that the airline serves.',
    run: () => dumps(Object.entries(AIRPORTS).map(([iata, city]) => ({ iata, city }))),
  },
  get_flight_status: {
    description: 'Tell the status of a flight on one day.',
    parameters: FLIGHT_AND_DATE,
    run: (airline, { flight_number, date }) => findDay(airline, flight_number, date).day.status,
  },
  search_direct_flight: {
    description: 'Find the direct flights between two airports on one day, with their seats and prices.',
    parameters: { ...ROUTE, date: DATE },
    run(airline, { origin, destination, date }) {
      const flights = available(airline.flight.rows(), origin, destination, date)
      return dumps(flights.map((flight) => ({ ...searchResult(flight, date), date: null })))
    },
  },
  search_onestop_flight: {
    description: 'Find the pairs of flights that link two airports with one stop, with their seats and prices.',
    parameters: { ...ROUTE, date: DATE },
    run(airline, { origin, destination, date }) {
      const flights = airline.flight.rows()
      const pairs = available(flights, origin, null, date).flatMap((first) =>
        connections(flights, first, destination, str(date)).map((second) => [searchResult(first, date), second]),
      )
      return dumps(pairs)
    },
  },
}
