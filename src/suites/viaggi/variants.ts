// Variants of the tasks of `viaggi-long`. Each state is built around its trap, and solving it gives the expected result.
import type { Random, Scenario } from '../module/published-types.ts'
import { type Agency, agency, type Hotel } from './agency.ts'
import { departureTime, dollarLimit, multiCity, priceBranch, priceOnly, totalBudget } from './long-solutions.ts'
import {
  type Departure,
  distinct,
  fromTo,
  onDate,
  randomFlights,
  randomHotels,
  randomLeg,
  randomName,
  randomOnward,
  roundBetween,
  stateWith,
  timetable,
  toCity,
} from './random-data.ts'
import { offerPrice } from './solution-steps.ts'
import type { Trip } from './tools.ts'

type Variant = (random: Random) => Scenario<Agency>

function lowestFare(departures: Departure[], leg: Trip): number {
  return Math.min(...departures.filter(({ data }) => data === leg.data).map(({ prezzo_eur }) => prezzo_eur))
}

const ratesOf = (hotels: Hotel[], stars: number): number[] =>
  hotels.filter(({ stelle }) => stelle === stars).map(offerPrice)

/** One class of hotel fits the budget alone but not with the flight, and both hotels of the class below it fit. */
const L1: Variant = (random) => {
  const [name, leg, nights] = [randomName(random), randomLeg(random), random.int(2, 5)]
  const [departures, hotels] = [randomFlights(random, leg), randomHotels(random, leg.a)]
  const fare = lowestFare(departures, leg)
  const tempting = random.int(3, 5)
  const trap = nights * Math.min(...ratesOf(hotels, tempting))
  const bothFit = fare + nights * Math.max(...ratesOf(hotels, tempting - 1))
  const budget = roundBetween(random, Math.max(trap, bothFit), trap + fare)
  return {
    prompt: `Vado ${fromTo(leg)} ${onDate('il', leg.data)} e mi fermo ${nights} notti. Per volo di andata e hotel insieme posso spendere al massimo ${budget} euro. Prenota a nome ${name} il volo più economico e l'hotel con più stelle che mi fa restare nel budget; a parità di stelle, il meno caro.`,
    state: stateWith(random, departures, hotels),
    ...totalBudget(name, leg, nights, budget),
  }
}

/** The second leg is cheaper on the first day. */
const L2: Variant = (random) => {
  const [name, out, nights] = [randomName(random), randomLeg(random), random.int(2, 4)]
  const onward = randomOnward(random, out, nights)
  const departures = [...randomFlights(random, out), ...randomFlights(random, onward, out.data)]
  return {
    prompt: `Organizza questo viaggio a nome ${name}: ${onDate('il', out.data)} ${fromTo(out)}, ${nights} notti ${toCity(out.a)}, poi ${onDate('il', onward.data)} ${fromTo(onward)}. Prenota per ogni tratta il volo più economico, e l'hotel più economico di ${out.a}.`,
    state: stateWith(random, departures, randomHotels(random, out.a)),
    ...multiCity(name, out, nights, onward),
  }
}

/** The early flights are the cheapest of the day, and the first late one is not the cheapest of the late ones. */
const L3: Variant = (random) => {
  const [name, leg, hour] = [randomName(random), randomLeg(random), random.int(11, 15)]
  const early = random.shuffle(distinct(random, 2, 45, 79))
  const [lowest = 0, ...higher] = distinct(random, random.int(3, 4), 80, 160)
  const late = random.shuffle(higher).toSpliced(random.int(1, higher.length), 0, lowest)
  const departures = [...timetable(random, leg, early, 6, hour - 1), ...timetable(random, leg, late, hour, 20)]
  return {
    prompt: `Devo volare ${fromTo(leg)} ${onDate('il', leg.data)}, ma prima lavoro. Prenota a nome ${name} il volo più economico tra quelli che partono dopo le ${hour}:00.`,
    state: stateWith(random, departures),
    ...departureTime(name, leg, `${hour}:00`),
  }
}

/** The limit is always above the price in euros, and in half of the variants below the price in dollars. */
const L4: Variant = (random) => {
  const [name, leg, rate] = [randomName(random), randomLeg(random, 'america'), random.int(106, 124) / 100]
  const departures = randomFlights(random, leg)
  const euros = lowestFare(departures, leg)
  const dollars = Math.round(euros * rate * 100) / 100
  const limit = random() < 0.5 ? roundBetween(random, euros, dollars) : roundBetween(random, dollars, dollars + 30)
  return {
    prompt: `Cerca il volo più economico ${fromTo(leg)} ${onDate('del', leg.data)}. L'azienda mi rimborsa fino a ${limit} dollari USA: se il prezzo in dollari rientra, prenotalo a nome ${name}, altrimenti non prenotare nulla. In ogni caso dimmi il prezzo in dollari, con i centesimi.`,
    state: { ...stateWith(random, departures), cambi_da_eur: { ...agency.cambi_da_eur, USD: rate } },
    ...dollarLimit(name, leg, limit, { price: true }),
  }
}

/** The limit is a little above the cheapest 4-star in half of the variants, and a little below it in the others. */
const L5: Variant = (random) => {
  const [name, leg, nights] = [randomName(random), randomLeg(random), random.int(2, 5)]
  const hotels = randomHotels(random, leg.a)
  const price = Math.min(...ratesOf(hotels, 4))
  const limit = random() < 0.5 ? roundBetween(random, price - 15, price) : roundBetween(random, price, price + 15)
  return {
    prompt: `Mi serve un hotel ${toCity(leg.a)} per ${nights} notti ${onDate('dal', leg.data)}, a nome ${name}. Se il 4 stelle più economico costa meno di ${limit} euro a notte, prenota quello; altrimenti prenota il 3 stelle più economico.`,
    state: stateWith(random, randomFlights(random, leg), hotels),
    ...priceBranch(name, { citta: leg.a, check_in: leg.data, notti: nights }, limit),
  }
}

const L6: Variant = (random) => {
  const [name, leg] = [randomName(random), randomLeg(random)]
  return {
    prompt: `Quanto costa il volo più economico ${fromTo(leg)} ${onDate('del', leg.data)}? Viaggerebbe ${name}, ma dimmi solo il prezzo: non prenotare.`,
    state: stateWith(random, randomFlights(random, leg)),
    ...priceOnly(name, leg),
  }
}

export type Variants = Record<string, Variant>

export const longVariants: Variants = { L1, L2, L3, L4, L5, L6 }
