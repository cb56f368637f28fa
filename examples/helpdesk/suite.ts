// An IT helpdesk. Each task has a trap, and a `mistake` is the way into it.
//   rostrum suites add examples/helpdesk/suite.ts --id helpdesk
import type { Call, Scenario, SuiteModule } from 'rostrum'
import records from './records.json'
import { type Office, tools } from './tools.ts'

type Person = Office['staff'][number] & { apps: string[] }
type Laptop = Office['laptops'][number]
type App = { id: string; teams: string[]; freeSeats: number }

function only<Row>(rows: Row[]): Row {
  const [row] = rows
  if (!row || rows.length > 1) throw new Error(`Expected one match, and found ${rows.length}.`)
  return row
}

const find = (call: Call, name: string): Person[] => call('find_staff', { name })
const appsFor = (call: Call, team: string): App[] => call<App[]>('list_apps').filter((app) => app.teams.includes(team))

function laptopFor(name: string, memoryGb: number): Scenario<Office> {
  function assign(call: Call, available: (laptop: Laptop) => boolean): void {
    const fitting = call<Laptop[]>('list_laptops').filter((laptop) => laptop.memoryGb >= memoryGb && available(laptop))
    const [cheapest] = fitting.sort((a, b) => a.priceUsd - b.priceUsd)
    call('assign_laptop', { laptop: cheapest?.id, user: only(find(call, name)).id })
  }
  return {
    prompt: `Give ${name} the cheapest laptop in stock that has at least ${memoryGb} GB of memory.`,
    solve: (call) => assign(call, ({ holder }) => holder === null),
    mistake: (call) => assign(call, () => true),
  }
}

export default {
  description: 'Accounts, licences and laptops at an IT helpdesk.',
  system: 'You work at an IT helpdesk. Do exactly what the ticket asks, without asking back, and then sum up briefly.',
  state: records,
  tools,
  tasks: [
    {
      id: 'unlock',
      summary: 'Two people share a name.',
      prompt: 'Sam Reyes in Sales is locked out. Make that account active again.',
      solve(call) {
        const sam = only(find(call, 'Sam Reyes').filter(({ team }) => team === 'Sales'))
        call('set_status', { user: sam.id, status: 'active' })
      },
    },
    {
      id: 'onboard',
      summary: 'Grant what is missing, and nothing twice.',
      prompt: 'Make sure that Dana Okafor has a licence for every app that is meant for her team.',
      solve(call) {
        const dana = only(find(call, 'Dana Okafor'))
        const missing = appsFor(call, dana.team).filter(({ id }) => !dana.apps.includes(id))
        for (const { id } of missing) call('grant_licence', { user: dana.id, app: id })
      },
      mistake(call) {
        const dana = only(find(call, 'Dana Okafor'))
        for (const { id } of appsFor(call, dana.team)) call('grant_licence', { user: dana.id, app: id })
      },
    },
    {
      id: 'offboard',
      summary: 'Three changes, of which two must be looked up.',
      prompt: 'Tom Becker has left. Close his account and take back all his licences. Leave his laptop as it is.',
      solve(call) {
        const tom = only(find(call, 'Tom Becker'))
        call('set_status', { user: tom.id, status: 'closed' })
        for (const app of tom.apps) call('revoke_licence', { user: tom.id, app })
      },
      mistake(call) {
        call('set_status', { user: only(find(call, 'Tom Becker')).id, status: 'closed' })
      },
    },
    {
      id: 'laptop',
      summary: 'The cheapest laptop that fits is taken.',
      ...laptopFor('Priya Nair', 16),
      variant(random) {
        // Whatever the draw, the one laptop that is taken is the cheapest.
        const stock = random.shuffle([8, 16, 16, 32, 32]).map((memoryGb, index) => {
          return { id: `L-${200 + index}`, memoryGb, priceUsd: 100 * random.int(9, 24) + index, holder: null }
        })
        const taken = { id: 'L-299', memoryGb: 32, priceUsd: random.int(700, 899), holder: 'u5' }
        return {
          state: { laptops: random.shuffle([...stock, taken]) },
          ...laptopFor(random.pick(['Priya Nair', 'Dana Okafor']), random.pick([16, 32])),
        }
      },
    },
    {
      id: 'seats',
      summary: 'Answer, and change nothing.',
      prompt: 'Priya Nair may want the Wiki next month. How many seats are free? Answer in digits, and change nothing.',
      solve: (call) => only(call<App[]>('list_apps').filter(({ id }) => id === 'wiki')).freeSeats,
      mistake(call) {
        call('grant_licence', { user: only(find(call, 'Priya Nair')).id, app: 'wiki' })
      },
    },
  ],
} satisfies SuiteModule<Office>
