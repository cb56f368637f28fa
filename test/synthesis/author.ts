// A scripted author and solver for an invented veterinary clinic. Each piece is a list of attempts, with the mistakes
// that models make coming first.
import { callTool, play, say } from '../support/stand-in.ts'

const json = (value) => `Here you go:\n\n\`\`\`json\n${JSON.stringify(value, null, 2)}\n\`\`\`\nAnything else?`
const js = (code) => `\`\`\`javascript\n${code}\n\`\`\``
const text = { type: 'string' }

const schema = {
  description: "Bookings and bills at a vet's front desk.",
  policy: "You run a vet's front desk.\nA slot holds one pet.",
  tables: {
    pets: {
      id: text,
      name: text,
      owner: text,
      dueUsd: { type: 'number', description: 'What is unpaid,\nin dollars.' },
    },
    slots: { id: text, day: text, petId: { type: 'string', references: 'pets.id' } },
  },
}

const records = {
  pets: [
    { id: 'p1', name: 'Biscuit', owner: "Nia O'Hara", dueUsd: 74.5 },
    { id: 'p2', name: 'Biscuit', owner: 'Lev Adler', dueUsd: 0 },
    { id: 'p3', name: 'Mango', owner: 'Lev Adler', dueUsd: 31 },
  ],
  slots: [
    { id: 's1', day: '2026-01-05', petId: 'p3' },
    { id: 's2', day: '2026-01-06', petId: null },
    { id: 's3', day: '2026-01-07', petId: null },
  ],
}

const tools = `const ids = (...names) => ({
  type: 'object',
  properties: Object.fromEntries(names.map((name) => [name, { type: 'string' }])),
  required: names,
})

const tools = {
  list_pets: { description: 'Lists the pets.', run: (state) => state.pets },
  list_slots: { description: 'Lists the slots.', run: (state) => state.slots },
  book: {
    description: 'Books a free slot for a pet.',
    parameters: ids('slotId', 'petId'),
    run(state, { slotId, petId }) {
      const slot = state.slots.find(({ id }) => id === slotId)
      if (!slot || slot.petId) throw new Error(\`\${slotId} is not free.\`)
      slot.petId = petId
      return 'ok'
    },
  },
}

function demo(call) {
  call('list_pets')
  call('list_slots')
  call('book', { slotId: 's2', petId: 'p1' })
}`

const task = (prompt, body) => `{\n  prompt: ${JSON.stringify(prompt)},\n  solve(call) {\n    ${body}\n  },\n}`
const book = (slotId, petId) => `call('book', { slotId: '${slotId}', petId: '${petId}' })`

const PROMPTS = {
  book: "Book the first free slot for Nia O'Hara's Biscuit.",
  bookHarder: 'Book the two free slots for the two Biscuits, the one who owes more first.',
  bill: 'How much is unpaid for Mango? Answer in digits.',
  vague: 'Book a slot for Biscuit.',
}

const PIECES = {
  'Write the schema': [json(schema).replace('"policy"', '// the rules\n"policy"'), json(schema)],
  'Write the records': [
    { message: say(json(records).slice(0, 200)), finish_reason: 'length' },
    json({ pets: [{ ...records.pets[0], dueUsd: '74.50' }], slots: records.slots }),
    json(records),
  ],
  'Write the tools': [
    js(tools.replace('(state) => state.pets', '(state: State) => state.pets')),
    js(tools.replace('state.slots.find', 'state.appointments.find')),
    js(tools.replace('slot.petId = petId', 'const booked = { ...slot, petId }')),
    js(tools),
  ],
  'Write the intents': [
    json(['book', 'bill', 'taken', 'browse', 'vague', 'essay'].map((id) => ({ id, intent: `intent-${id}` }))),
  ],
  'intent-book': [
    js(task(PROMPTS.book, "call('book_slot', { slot: 's2', pet: 'p1' })")),
    js(task(PROMPTS.book, `return ${book('s2', 'p1')}`)),
    js(`const task = ${task(PROMPTS.book, book('s2', 'p1')).replace('{', "{\n  id: 'task_1',")}; // done`),
  ],
  "id: 'book'": [
    js(task(PROMPTS.bookHarder, 'const next = (day) => next(day + 1) + 1; next(5)')),
    js(task(PROMPTS.bookHarder, `${book('s2', 'p1')}\n    ${book('s3', 'p2')}`)),
  ],
  'intent-bill': [
    js(task('Is 31 unpaid for Mango?', "return call('list_pets')[2].dueUsd")),
    js(task(PROMPTS.bill, "return call('list_pets').find(({ name }) => name === 'Mango').dueUsd")),
  ],
  "id: 'bill'": [js(task('What does Lev Adler owe in all?', "return call('list_pets')[3].dueUsd"))],
  'intent-taken': [js(task('Book 5 January for Biscuit.', book('s1', 'p1')))],
  'intent-browse': [js(task('Show me the slots.', "call('list_slots')"))],
  'intent-vague': [js(task(PROMPTS.vague, book('s3', 'p2')))],
  "id: 'vague'": [js(task(PROMPTS.vague, book('s3', 'p2')))],
  'intent-essay': ['Certainly! First, the agent should look up the pet, and then book a slot.'],
}

/** The piece that a request asks for, and the problem that it is asked to mend. */
export function readRequest({ messages }) {
  const piece = Object.keys(PIECES).find((cue) => messages[1].content.includes(cue))
  return { piece, problem: messages[3]?.content }
}

/** It gives the attempt after the one that came back, so a repeated request gets the same reply. */
export function author(body) {
  const attempts = PIECES[readRequest(body).piece].map((one) => (one.message ? one : { message: say(one) }))
  const last = attempts.findIndex(({ message }) => message.content.trim() === body.messages[2]?.content)
  return attempts[Math.min(last + 1, attempts.length - 1)]
}

/** It cannot know which Biscuit the vague task means, and needs three tries for the harder one. */
export function createSolver() {
  let harderTries = 0
  const booking = (slotId, petId) => ['book', { slotId, petId }]
  return (body) => {
    const prompt = body.messages[1].content
    if (prompt === PROMPTS.bill) return play(body, [['list_pets', {}]], 'That is $31.')
    if (prompt !== PROMPTS.bookHarder) return play(body, [booking('s2', 'p1')], 'Booked.')
    if (body.messages.length === 2) harderTries++
    if (harderTries < 3) return body.messages.length === 2 ? callTool(...booking('s2', 'p2')) : say('Booked.')
    return play(body, [booking('s2', 'p1'), booking('s3', 'p2')], 'Booked both.')
  }
}
