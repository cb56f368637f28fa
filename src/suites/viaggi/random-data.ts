// Random data for variants: people, places, dates, timetables and hotels.
import type { Random } from '../module/published-types.ts'
import type { Agency, AgencyFlight, Hotel } from './agency.ts'
import type { Trip } from './tools.ts'

const list = (names: string): string[] => names.split(', ')

const ITALY = list('Milano, Roma, Napoli, Torino, Bologna, Venezia, Firenze, Palermo, Bari, Catania')
const EUROPE = list(
  'Barcellona, Parigi, Amsterdam, Londra, Lisbona, Berlino, Madrid, Vienna, Praga, Atene, Dublino, Bruxelles, Varsavia, Oslo',
)
const AMERICA = list('New York, Boston, Chicago, Miami, Washington')
const FIRST_NAMES = list('Anna, Luca, Giulia, Marco, Elena, Paolo, Sara, Davide, Chiara, Matteo, Irene, Stefano')
const SURNAMES = list('Ferrari, Russo, Romano, Gallo, Costa, Greco, Conti, Marino, Bruno, Rizzo, Moretti, Fontana')
const AIRLINES = list('Volare Sud, Rondine, Ali Nord, Aria Blu')
const HOTEL_TYPES = list('Hotel, Residenza, Casa, Villa, Locanda')
const HOTEL_NAMES = list(
  'Aurora, Centrale, del Parco, Belvedere, Europa, del Ponte, Magnolia, Orione, Smeraldo, dei Tigli',
)
const WEATHER = list('sereno, nuvoloso, pioggia, nebbia')
const MONTHS = list(
  'gennaio, febbraio, marzo, aprile, maggio, giugno, luglio, agosto, settembre, ottobre, novembre, dicembre',
)

/** Nightly prices by stars. The gaps between them leave room for a budget that separates two classes. */
const PRICE_BANDS = [
  { stelle: 2, from: 45, to: 80 },
  { stelle: 3, from: 90, to: 130 },
  { stelle: 4, from: 140, to: 220 },
  { stelle: 5, from: 240, to: 340 },
]

const pad = (number: number): string => String(number).padStart(2, '0')
const clock = (minutes: number): string => `${pad(Math.floor(minutes / 60))}:${pad(minutes % 60)}`

export function randomName(random: Random): string {
  return `${random.pick(FIRST_NAMES)} ${random.pick(SURNAMES)}`
}

/** A flight from Italy, on a day that leaves four more in its month. */
export function randomLeg(random: Random, to: 'europe' | 'america' = 'europe'): Trip {
  const data = `${random.int(2027, 2028)}-${pad(random.int(1, 12))}-${pad(random.int(2, 24))}`
  return { da: random.pick(ITALY), a: random.pick(to === 'europe' ? EUROPE : AMERICA), data }
}

export function randomOnward(random: Random, { a, data }: Trip, days: number): Trip {
  return { da: a, a: random.pick(EUROPE.filter((city) => city !== a)), data: daysAfter(data, days) }
}

function daysAfter(date: string, days: number): string {
  return date.slice(0, 8) + pad(Number(date.slice(8)) + days)
}

/** Distinct integers, in ascending order. */
export function distinct(random: Random, count: number, min: number, max: number): number[] {
  const numbers = new Set<number>()
  while (numbers.size < count) numbers.add(random.int(min, max))
  return [...numbers].sort((a, b) => a - b)
}

/** A multiple of ten that lies strictly between two amounts, so that no task depends on how "at most" is read. */
export function roundBetween(random: Random, low: number, high: number): number {
  return 10 * random.int(Math.floor(low / 10) + 1, Math.ceil(high / 10) - 1)
}

export type Departure = Omit<AgencyFlight, 'id'>

/** A flight for each price, in that order through the day, leaving within these hours and never on the hour. */
export function timetable(random: Random, leg: Trip, prices: number[], from = 6, to = 20): Departure[] {
  const minutes = AMERICA.includes(leg.a) ? 185 : 115
  return distinct(random, prices.length, from, to).map((hour, index) => {
    const leaves = hour * 60 + 5 * random.int(1, 11)
    const times = { partenza: clock(leaves), arrivo: clock(leaves + minutes) }
    return { compagnia: random.pick(AIRLINES), ...leg, ...times, prezzo_eur: Number(prices[index]) }
  })
}

/** A day's flights at different prices, and cheaper ones on `decoyDay` for whoever gets the date wrong. */
export function randomFlights(random: Random, leg: Trip, decoyDay = daysAfter(leg.data, 1)): Departure[] {
  const [min, max] = AMERICA.includes(leg.a) ? [380, 720] : [60, 180]
  const fares = (count: number, low: number, high: number): number[] =>
    random.shuffle(distinct(random, count, low, high))
  return [
    ...timetable(random, leg, fares(random.int(3, 5), min, max)),
    ...timetable(random, { ...leg, data: decoyDay }, fares(2, min - 25, min - 1)),
  ]
}

/** Two hotels of each class, all at different prices, in no order. */
export function randomHotels(random: Random, citta: string): Hotel[] {
  const classes = PRICE_BANDS.flatMap(({ stelle, from, to }) =>
    distinct(random, 2, from, to).map((prezzo_notte_eur) => ({ stelle, prezzo_notte_eur })),
  )
  const [ids, names] = [distinct(random, classes.length, 10, 99), random.shuffle(HOTEL_NAMES)]
  return random.shuffle(classes).map((offer, index) => {
    return { id: `H${ids[index]}`, nome: `${random.pick(HOTEL_TYPES)} ${names[index]}`, citta, ...offer }
  })
}

/** A state with these offers, with weather and, within Europe, a cheaper train that nobody can book. */
export function stateWith(random: Random, departures: Departure[], hotel: Hotel[] = []): Partial<Agency> {
  const ids = distinct(random, departures.length, 100, 999)
  const trains = departures.slice(0, 1).filter(({ a }) => EUROPE.includes(a))
  return {
    voli: departures.map((departure, index) => ({ id: `V${ids[index]}`, ...departure })),
    hotel,
    treni: trains.map(({ da, a, data }) => {
      return { id: `T${random.int(500, 599)}`, da, a, data, partenza: '06:25', arrivo: '21:35', prezzo_eur: 29 }
    }),
    meteo: [...ITALY, ...EUROPE, ...AMERICA].sort().map((citta) => {
      return { citta, cielo: random.pick(WEATHER), gradi: random.int(8, 28) }
    }),
  }
}

/** "il 12 marzo 2027", but "l'8 aprile 2027": the article is elided before otto and undici. */
export function onDate(article: 'il' | 'del' | 'dal', date: string): string {
  const [year, month = 1, day] = date.split('-').map(Number)
  const elided = { il: "l'", del: "dell'", dal: "dall'" }[article]
  return `${day === 8 || day === 11 ? elided : `${article} `}${day} ${MONTHS[month - 1]} ${year}`
}

export function toCity(city: string): string {
  return `${city.startsWith('A') ? 'ad' : 'a'} ${city}`
}

export function fromTo({ da, a }: Trip): string {
  return `da ${da} ${toCity(a)}`
}
