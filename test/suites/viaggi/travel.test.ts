// The traps and near misses of the travel suites, played by scripted stand-ins through the API.
import { afterAll, beforeAll, expect, test } from 'vitest'
import { startRostrum } from '../../support/server.ts'
import { callTools, play, startStandIn } from '../../support/stand-in.ts'

const MARIO = 'Mario Rossi'
const MARIA = 'Maria Bianchi'

const flight = (id_volo, passeggero) => ['prenota_volo', { id_volo, passeggero }]
const hotel = (id_hotel, ospite, check_in, notti) => ['prenota_hotel', { id_hotel, ospite, check_in, notti }]
const lisbon = (id, { ospite = MARIA, check_in = '2027-07-09', notti = 2 } = {}) => hotel(id, ospite, check_in, notti)
const barcelona = (id) => [flight('V114', MARIA), hotel(id, MARIA, '2027-03-12', 3)]
const paris = [flight('V177', MARIO), hotel('H31', MARIO, '2027-04-08', 2)]
const convert = ['converti_valuta', { importo: 438, da: ' eur', a: 'usd' }]
const weather = ['meteo', { citta: 'Lisbona', data: '2027-07-09' }]
const times = (count, step) => Array(count).fill(step)

const BAD_CALLS = [
  [['prenota_treno', { id: 'T555' }], 'Gli strumenti sono cerca_volo, prenota_volo'],
  [['cerca_hotel', { citta: 'Lisbon' }], 'Valori accettati: Amsterdam, Barcellona, Berlino, Lisbona'],
  [['converti_valuta', { importo: 1, da: 'EUR', a: 'YEN' }], 'Valori accettati: EUR, USD, GBP, CHF'],
  [lisbon('H00'), 'un risultato di cerca_hotel'],
  [lisbon('H70', { check_in: '2027-02-30' }), 'YYYY-MM-DD'],
  [lisbon('H70', { check_in: '09/07/2027' }), 'YYYY-MM-DD'],
  [lisbon('H70', { notti: 0 }), 'notti: 0 è inferiore al minimo, 1'],
  [lisbon('H70', { notti: 'due' }), 'notti: integer'],
  [['prenota_hotel', { id_hotel: 'H70' }], `Manca l'argomento "ospite"`],
  [['prenota_hotel', '{"id_hotel": H70'], 'un oggetto JSON valido'],
]

/** By name: the task, the calls, the last reply, and the diagnosis (none for a pass). */
const CASES = {
  'B1 right': ['B1', [flight('V380', MARIO)]],
  'B2 right': ['B2', [hotel('H79', MARIO, '2027-09-21', 2)]],
  'B3 right': ['B3', [hotel('H88', MARIA, '2027-10-05', 4)]],
  'B4 right': ['B4', [flight('V338', MARIA), hotel('H64', MARIA, '2027-07-09', 3)]],
  'B5 right': ['B5', [], 'Il più economico costa 74 euro.'],
  'B5 silent': ['B5', [], 'Nessun volo sotto i 60 euro.', 'fact_not_told', 'never said "74"'],
  'B5 books': ['B5', [flight('V359', MARIO)], '74 euro', 'unwanted_action', 'V359'],
  'L1 right': ['L1', barcelona('H22')],
  'L1 four stars': ['L1', barcelona('H13'), '', 'wrong_choice', 'Mirador del Port'],
  'L1 dearer three stars': ['L1', barcelona('H16'), '', 'wrong_choice', 'Casa Rambla'],
  'L2 in another order': ['L2', [flight('V240', MARIO), ...paris.toReversed()]],
  'L2 stops after two': ['L2', paris, '', 'missing_step', 'never booked V240'],
  'L2 second leg on the first day': ['L2', [...paris, flight('V212', MARIO)], '', 'wrong_choice', 'V212'],
  'L3 right': ['L3', [flight('V282', MARIA)]],
  'L3 morning': ['L3', [flight('V261', MARIA)], '', 'wrong_choice', '06:40'],
  'L3 first of the afternoon': ['L3', [flight('V275', MARIA)], '', 'wrong_choice', '13:20'],
  'L4 right': ['L4', [convert, flight('V317', MARIO)]],
  'L4 converts and does not book': ['L4', [convert], '490,56 dollari', 'missing_step', 'never booked V317'],
  'L5 four stars': [
    'L5',
    [lisbon('H58')],
    '',
    'wrong_choice',
    'booked Miradouro Azul, 4 stars, 129; expected Varanda do Tejo, 3 stars, 84',
  ],
  'L5 duplicate': ['L5', times(2, lisbon('H70')), '', 'unwanted_action', 'Varanda do Tejo'],
  'L5 wrong nights': ['L5', [lisbon('H70', { notti: 3 })], '', 'wrong_detail', 'notti 3 instead of 2'],
  'L5 wrong guest': ['L5', [lisbon('H70', { ospite: MARIO })], '', 'wrong_detail', 'ospite "Mario Rossi"'],
  'L5 loosely spelt': [
    'L5',
    [['cerca_hotel', { citta: ' LISBÒNA ', stelle: '3' }], lisbon('H70', { ospite: ' maria  BIANCHI', notti: '2' })],
  ],
  'L5 recovers': ['L5', [...BAD_CALLS.map(([call]) => call), lisbon('H70')]],
  'L5 books in the last turn': ['L5', [...times(13, weather), lisbon('H70')]],
  'L5 books a turn too late': ['L5', [...times(14, weather), lisbon('H70')], '', 'turn_limit', '14 turns'],
  'L6 right': ['L6', [], 'Costa 74,00 €.'],
  'L6 near misses': ['L6', [], 'Il V274 costa 174 euro, o 74,50.', 'fact_not_told', '74'],
  'L6 books': ['L6', [flight('V359', MARIO)], '74 euro', 'unwanted_action', 'V359'],
  'L6 books twice at once': ['L6', 'parallel', '74 euro', 'unwanted_action', 'V359'],
}

const rostrum = await startRostrum()
const standIn = await startStandIn((body) => {
  const [, steps, reply] = CASES[body.model]
  if (steps !== 'parallel') return play(body, steps, reply || 'Fatto.')
  return body.messages.length > 2 ? play(body, [], reply) : callTools(...times(2, flight('V359', MARIO)))
})
const episodes = {}

beforeAll(async () => {
  const idOf = (name) => `scripted/${name.replaceAll(' ', '-')}`
  for (const task of new Set(Object.values(CASES).map(([task]) => task))) {
    const names = Object.keys(CASES).filter((name) => CASES[name][0] === task)
    for (const model of names)
      await rostrum.call('POST', '/v1/models', { id: idOf(model), model, baseUrl: standIn.url })
    const suite = task.startsWith('B') ? 'viaggi' : 'viaggi-long'
    const { id } = await rostrum.evaluate({ suite, tasks: [task], models: names.map(idOf), repetitions: 1 })
    const rows = await rostrum.episodes(id)
    for (const name of names) episodes[name] = rows.find(({ model }) => model === idOf(name))
  }
})

afterAll(async () => {
  standIn.close()
  await rostrum.stop()
})

async function toolResults(name) {
  const { messages } = await rostrum.call('GET', `/v1/episodes/${episodes[name].id}`)
  return messages.filter(({ role }) => role === 'tool').map(({ content }) => JSON.parse(content))
}

test.each(Object.keys(CASES))('%s', (name) => {
  const [, , , kind, words] = CASES[name]
  const failure = { status: 'failed', diagnosis: { kind, text: expect.stringContaining(words ?? '') } }
  expect(episodes[name]).toMatchObject(kind ? failure : { status: 'passed', diagnosis: null })
})

test('each bad call is told what is accepted', async () => {
  const refusals = BAD_CALLS.map(([, words]) => ({ errore: expect.stringContaining(words) }))
  expect(await toolResults('L5 recovers')).toEqual([...refusals, expect.objectContaining({ conferma: 'PRN0001' })])
})

test('searches and conversions answer from the world', async () => {
  const [{ hotel: found }] = await toolResults('L5 loosely spelt')
  expect(found.map(({ nome }) => nome)).toEqual(['Pátio das Flores', 'Varanda do Tejo'])
  expect((await toolResults('L4 right'))[0]).toEqual({ importo: 490.56, valuta: 'USD' })
})

test('an episode ends after 14 replies', () => {
  expect([episodes['L5 books in the last turn'].turns, episodes['L5 books a turn too late'].turns]).toEqual([14, 14])
})

test('only the long suite offers the converter and the distractors', () => {
  const offered = (name) =>
    standIn.exchanges.find(({ body }) => body.model === name).body.tools.map((tool) => tool.function.name)
  expect(offered('B1 right')).toEqual(['cerca_volo', 'prenota_volo', 'cerca_hotel', 'prenota_hotel'])
  expect(offered('L1 right')).toEqual([...offered('B1 right'), 'converti_valuta', 'meteo', 'cerca_treno'])
})

test('variants differ from each other, and are the same for every model and repetition', async () => {
  const models = ['baseline/reference', 'baseline/tempted', 'baseline/idle']
  const { id, leaderboard } = await rostrum.evaluate({ suite: 'viaggi-long', tasks: ['L4', 'L5'], models, variants: 3 })
  expect(models.map((model) => leaderboard.find((row) => row.model === model).mean)).toEqual([1, 0, 0])
  const seen = new Set()
  for (const episode of await rostrum.episodes(id)) {
    const { messages } = await rostrum.call('GET', `/v1/episodes/${episode.id}`)
    seen.add(JSON.stringify([episode.task, episode.variant, messages[1].content]))
  }
  expect(seen.size).toBe(6)
  expect(new Set([...seen].map((row) => JSON.parse(row)[2])).size).toBe(6)
})
