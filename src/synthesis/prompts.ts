import type { Rejection, SuiteDraft, Synthesis, TaskDraft } from './draft.ts'

export const SYSTEM = `You write a benchmark for agents that use tools, one piece at a time. Each piece is checked and run, \
and comes back to you if it fails. Answer with the piece in one fenced code block. Invent all names and data. In this \
world today is 2026-01-01.`

const fenced = (language: string, text: string): string => `\`\`\`${language}\n${text}\n\`\`\``

/** All that is written so far. It opens each prompt in the same way, so that providers can cache it. */
export function background({ input, draft: { schema, records, tools } }: Synthesis): string {
  const parts = [
    `The domain: ${input.domain}`,
    schema && `The schema:\n${fenced('json', JSON.stringify(schema))}`,
    records && `The records, which tools get as \`state\`:\n${fenced('json', JSON.stringify(records))}`,
    tools && `The tools:\n${fenced('js', tools)}`,
  ]
  return parts.filter(Boolean).join('\n\n')
}

export const SCHEMA_PROMPT = `Write the schema of a small database for this domain, with 3 to 5 tables, as JSON like this:

\`\`\`json
{
  "description": "One sentence on what the agent does here.",
  "policy": "The agent's system prompt: its role, and 3 to 6 rules of the business, one on each line. It acts at once, and never asks back.",
  "tables": {
    "loans": {
      "id": { "type": "string" },
      "bookId": { "type": "string", "references": "books" },
      "due": { "type": "string", "description": "YYYY-MM-DD" }
    }
  }
}
\`\`\`

Every table has an "id". The types are string, number, integer, boolean, array and object.`

export const RECORDS_PROMPT = `Write the records, as a JSON object with a list of 5 to 10 for each table. Each has \
every field of its table, with null for no value, and references only ids that exist. Put in what would trip a careless \
agent: two people of one name, a cheapest option that is unavailable, a record that a rule excludes.`

export const TOOLS_PROMPT = `Write the tools: 6 to 10 of them, some that look records up and some that change \
them. Use plain, synchronous JavaScript with no imports, like this:

\`\`\`js
const tools = {
  renew_loan: {
    description: 'Sets a new due date for a loan.',
    parameters: {
      type: 'object',
      properties: { loanId: { type: 'string' }, due: { type: 'string', description: 'YYYY-MM-DD' } },
      required: ['loanId', 'due'],
    },
    run(state, { loanId, due }) {
      const loan = state.loans.find(({ id }) => id === loanId)
      if (!loan) throw new Error(\`There is no loan \${loanId}.\`)
      loan.due = due
      return loan
    },
  },
}

function demo(call) {
  call('renew_loan', { loanId: 'l1', due: '2026-02-01' })
}
\`\`\`

- A tool changes \`state\` in place and keeps nothing elsewhere. It refuses a bad call by throwing.
- An agent passes when it leaves exactly the state that a reference solution does. So store no free text, random value \
or time, and build the id of a new record from its fields, so that the order of calls does not matter.
- Everything that a customer might name can be looked up without knowing its id.
- Helper functions go above \`tools\`. End with \`function demo(call)\`, which calls every tool once with success.`

export function intentsPrompt(count: number): string {
  return `Write the intents: ${count} different things that a user could want and these tools can do, as a JSON list \
like [{"id": "renew-overdue", "intent": "A member wants every overdue loan renewed."}]. Most should change something and \
take several calls, and a few should ask for a figure.`
}

const TASK_FORM = `Write it as one JavaScript object literal, like this:

\`\`\`js
{
  summary: 'Only one of her two loans is overdue.',
  prompt: "I'm Ada Byrne. Renew my overdue loan to 1 February 2026, and tell me the fee in digits.",
  solve(call) {
    const [ada] = call('find_members', { name: 'Ada Byrne' })
    const loan = call('list_loans', { memberId: ada.id }).find(({ due }) => due < '2026-01-01')
    return call('renew_loan', { loanId: loan.id, due: '2026-02-01' }).fee
  },
}
\`\`\`

- \`prompt\` is the user's only message. With the policy and the records it allows exactly one right outcome.
- \`solve\` is the reference solution. \`call\` returns a tool's result, and no call may be refused.
- \`solve\` returns what the agent's reply must contain, and only what the prompt asks for: a number, a name or an id, \
or a list of those. Never a sentence. If nothing is asked, it returns nothing.
- An agent that does nothing must fail.`

export function taskPrompt(draft: SuiteDraft, { intent, harderThan }: TaskDraft): string {
  const original = draft.tasks?.find(({ id }) => id === harderThan)?.code
  const request = original
    ? `Write a harder version of this task. Add conditions that the agent must look up, and steps that depend on \
earlier results:\n\n${fenced('js', original)}`
    : `Write a task for this intent: ${intent}`
  return `${request}\n\n${TASK_FORM}`
}

export function repairPrompt({ problem }: Rejection): string {
  return `That failed:\n\n${problem}\n\nMend it, and write the whole piece again.`
}
