// A Rostrum suite: a world, tools that act on it, and tasks. Replace them with your own.

/** @type {import('rostrum').SuiteModule<{ books: { id: string, title: string, shelf: number }[], loans: object[] }>} */
export default {
  description: 'Finding and lending books at a library desk.',
  system: 'You run the library desk. Do what the reader asks, without asking back.',

  // Every episode starts from its own copy. For more data: import books from './books.json'
  state: {
    books: [
      { id: 'b1', title: 'Emma', shelf: 12 },
      { id: 'b2', title: 'Middlemarch', shelf: 31 },
    ],
    loans: [],
  },

  tools: {
    find: {
      description: 'Find books by title.',
      parameters: { type: 'object', properties: { title: { type: 'string' } }, required: ['title'] },
      run: (state, { title }) => state.books.filter((book) => book.title.toLowerCase() === String(title).toLowerCase()),
    },
    lend: {
      description: 'Lend a book, by its id.',
      parameters: { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] },
      run(state, { id }) {
        // A throw refuses the call, and the model reads why.
        if (!state.books.some((book) => book.id === id)) throw new Error(`No book has the id ${id}. Use find.`)
        state.loans.push({ id })
        return 'Lent.'
      },
    },
  },

  // A model passes if it leaves the state as `solve` does, and says whatever `solve` returns.
  tasks: [
    {
      id: 'lend-emma',
      prompt: 'Lend me Emma.',
      solve(call) {
        const [book] = call('find', { title: 'Emma' })
        call('lend', { id: book.id })
      },
    },
    {
      id: 'which-shelf',
      prompt: "Which shelf is Middlemarch on? I don't want to borrow it.",
      solve: (call) => call('find', { title: 'Middlemarch' })[0].shelf,
    },
  ],
}
