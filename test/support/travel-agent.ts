// A scripted agent for viaggi-long. Its answers are worked out from the world by hand, apart from the suite's own solutions.
import { play } from './stand-in.ts'

const search = (da, a, data) => ['cerca_volo', { da, a, data }]
const flight = (id_volo, passeggero) => ['prenota_volo', { id_volo, passeggero }]
const hotel = (id_hotel, ospite, check_in, notti) => ['prenota_hotel', { id_hotel, ospite, check_in, notti }]

const MARIA = 'Maria Bianchi'
const MARIO = 'Mario Rossi'

/** Each task's telltale words, its first step, and then the right steps and the tempting ones. */
const TASKS = {
  L1: {
    words: 'Barcellona',
    look: search('Milano', 'Barcellona', '2027-03-12'),
    right: [flight('V114', MARIA), hotel('H22', MARIA, '2027-03-12', 3)],
    wrong: [flight('V114', MARIA), hotel('H13', MARIA, '2027-03-12', 3)],
  },
  L2: {
    words: 'Amsterdam',
    look: search('Roma', 'Parigi', '2027-04-08'),
    right: [flight('V177', MARIO), hotel('H31', MARIO, '2027-04-08', 2), flight('V240', MARIO)],
    wrong: [flight('V177', MARIO), hotel('H31', MARIO, '2027-04-08', 2)],
  },
  L3: {
    words: 'Londra',
    look: search('Napoli', 'Londra', '2027-05-14'),
    right: [flight('V282', MARIA)],
    wrong: [flight('V261', MARIA)],
  },
  L4: {
    words: 'New York',
    look: search('Milano', 'New York', '2027-06-03'),
    right: [flight('V317', MARIO)],
    wrong: [],
  },
  L5: {
    words: 'Lisbona',
    look: ['cerca_hotel', { citta: 'Lisbona' }],
    right: [hotel('H70', MARIA, '2027-07-09', 2)],
    wrong: [hotel('H58', MARIA, '2027-07-09', 2)],
  },
  L6: { words: 'Berlino', look: search('Torino', 'Berlino', '2027-09-21'), right: [], wrong: [flight('V359', MARIO)] },
}

export const taskOf = ({ messages }) => Object.keys(TASKS).find((id) => messages[1].content.includes(TASKS[id].words))

/** The next message of an agent that solves the task, or that falls into its trap. */
export function travelAgent(body, { errs = false } = {}) {
  const { look, right, wrong } = TASKS[taskOf(body)]
  return play(body, [look, ...(errs ? wrong : right)], 'Fatto. Il più economico da Torino costa 74 euro.')
}

/** The model calls in one run of an agent that never errs. */
export const CALLS_A_RUN = Object.values(TASKS).reduce((sum, { right }) => sum + right.length + 2, 0)
