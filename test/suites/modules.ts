// Small suite modules for tests, as source for the sandbox.

const id = "{ type: 'object', properties: { id: { type: 'string' } }, required: ['id'] }"

/** A library desk. `tools`, `tasks` and `fields` are source that is added to it, and `tasks` replaces its one task. */
export function library({ before = '', tools = '', tasks = '', fields = '' } = {}) {
  const lendEmma = `{ id: 'lend-emma', prompt: 'Lend me Emma.',
    solve(call) { call('lend', { id: call('find', { title: 'Emma' })[0].id }) } }`
  return `${before}
export default {
  system: 'You run the library desk.',
  state: { books: [{ id: 'b1', title: 'Emma' }, { id: 'b2', title: 'Ulysses' }], loans: [] },
  tools: {
    find: { run: (state, { title }) => state.books.filter((book) => book.title === title) },
    lend: { parameters: ${id}, run: (state, { id }) => { state.loans.push({ id }); return 'ok' } },
    ${tools}
  },
  tasks: [${tasks || lendEmma}],
  ${fields}
}`
}

/** The line of `source` on which `text` first stands. */
export const lineOf = (source, text) => source.slice(0, source.indexOf(text)).split('\n').length
