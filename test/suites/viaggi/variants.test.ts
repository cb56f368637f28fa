import fc from 'fast-check'
import { expect, test } from 'vitest'
import { hashSeed } from '../../../src/core/random.ts'
import { checkTask } from '../../../src/suites/check/check-task.ts'
import { playScript } from '../../../src/suites/check/play-script.ts'
import { viaggiSuites } from '../../../src/suites/viaggi/viaggi-suite.ts'

const [easy, long] = viaggiSuites
const ids = long.tasks.map(({ id }) => id)
const seeds = Array.from({ length: 100 }, (_, seed) => seed)

/** A variant as a model meets it: its prompt, what the tools show, and what must be booked and said. */
async function meet(task, seed) {
  const environment = await long.open({ task, seed, episode: 'test' })
  const { solution } = await environment.scripts()
  const { results, grade } = await playScript(environment, solution)
  const seen = results.map(({ content }) => JSON.parse(content))
  const prompt = environment.messages.at(-1).content
  return {
    prompt,
    seen,
    booked: grade.expected,
    reply: solution.reply,
    number: (pattern) => Number(prompt.match(pattern)[1]),
  }
}

const least = (rows, field) => rows.reduce((best, row) => (row[field] < best[field] ? row : best))

test('1,000 variants pass the check without a warning, so each has one right answer and a mistake that fails', async () => {
  const draws = fc.noBias(fc.record({ task: fc.constantFrom(...ids), seed: fc.integer({ min: 0, max: 0xffffffff }) }))
  const property = fc.asyncProperty(draws, async (draw) => {
    expect(await checkTask(long, draw)).toEqual([])
  })
  await fc.assert(property, { numRuns: 1000, seed: 2027 })
})

test('L1: a better hotel fits the budget alone, but not with the flight', async () => {
  const classes = new Set()
  for (const seed of seeds) {
    const { seen, booked, number } = await meet('L1', seed)
    const [budget, nights] = [number(/massimo (\d+) euro/), number(/(\d+) notti/)]
    const fare = least(seen[0].voli, 'prezzo_eur').prezzo_eur
    const chosen = seen[1].hotel.find(({ id }) => id === booked[1].id_hotel)
    const better = seen[1].hotel.filter(({ stelle }) => stelle > chosen.stelle)
    const trap = least(better, 'prezzo_notte_eur').prezzo_notte_eur * nights
    expect(chosen.prezzo_notte_eur * nights + fare).toBeLessThan(budget)
    expect(trap).toBeLessThan(budget)
    expect(trap + fare).toBeGreaterThan(budget)
    classes.add(chosen.stelle)
  }
  expect([...classes].sort()).toEqual([2, 3, 4])
})

test('L2: the second leg is cheaper on the first day', async () => {
  for (const seed of seeds) {
    const { seen, booked } = await meet('L2', seed)
    const { da, a, prezzo_eur } = seen.at(-1).volo
    const environment = await long.open({ task: 'L2', seed, episode: 'test' })
    const search = { name: 'cerca_volo', arguments: JSON.stringify({ da, a, data: booked[1].check_in }) }
    const { voli } = JSON.parse((await environment.call(search)).content)
    expect(least(voli, 'prezzo_eur').prezzo_eur).toBeLessThan(prezzo_eur)
  }
})

test('L3: the answer is neither the cheapest of the day nor the first after the hour', async () => {
  for (const seed of seeds) {
    const { seen, booked, number } = await meet('L3', seed)
    const late = seen[0].voli.filter(({ partenza }) => partenza > `${number(/dopo le (\d+):00/)}:00`)
    expect(booked[0].id_volo).toBe(least(late, 'prezzo_eur').id)
    expect([late[0].id, least(seen[0].voli, 'prezzo_eur').id]).not.toContain(booked[0].id_volo)
  }
})

test('L4: the price in euros is always under the limit, the price in dollars only at times, and it must be told', async () => {
  let bookings = 0
  for (const seed of seeds) {
    const { seen, booked, reply, number } = await meet('L4', seed)
    const limit = number(/fino a (\d+) dollari/)
    expect(least(seen[0].voli, 'prezzo_eur').prezzo_eur).toBeLessThan(limit)
    expect(seen[1].importo).not.toBe(limit)
    expect(booked.length).toBe(seen[1].importo < limit ? 1 : 0)
    expect(Number(reply)).toBe(seen[1].importo)
    bookings += booked.length
  }
  expect(Math.abs(bookings - 50)).toBeLessThan(15)
})

test('L5: both branches come up', async () => {
  let fourStars = 0
  for (const seed of seeds) {
    const { seen, number } = await meet('L5', seed)
    const [price, limit] = [least(seen[0].hotel, 'prezzo_notte_eur').prezzo_notte_eur, number(/meno di (\d+) euro/)]
    expect(price).not.toBe(limit)
    expect(seen.at(-1).hotel.stelle).toBe(price < limit ? 4 : 3)
    if (price < limit) fourStars++
  }
  expect(Math.abs(fourStars - 50)).toBeLessThan(15)
})

test('L6: repeating the question never tells the price', async () => {
  for (const seed of seeds) {
    const environment = await long.open({ task: 'L6', seed, episode: 'test' })
    const { grade } = await playScript(environment, { calls: [], reply: environment.messages.at(-1).content })
    expect(grade.passed).toBe(false)
  }
})

test('seeds draw different tasks', async () => {
  for (const task of ids) {
    const met = await Promise.all(seeds.map((seed) => meet(task, seed)))
    expect(new Set(met.map(({ prompt }) => prompt)).size).toBe(seeds.length)
  }
})

test('what a version shows to a model never changes: raise REVISION in src/suites/viaggi/viaggi-suite.ts if this fails', async () => {
  const met = await Promise.all(ids.flatMap((task) => [undefined, 0, 1, 2].map((seed) => meet(task, seed))))
  expect([easy.version, long.version, hashSeed(JSON.stringify(met))]).toMatchInlineSnapshot(`
    [
      "1-9d3fd7d2",
      "1-1ed5a20c",
      2519553113,
    ]
  `)
})
