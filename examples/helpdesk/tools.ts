import type { SuiteTool } from 'rostrum'
import type records from './records.json'

export type Office = typeof records

const text = { type: 'string' }

/** A JSON Schema in which every argument is required. */
const takes = (properties: Record<string, object>) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
})

function byId<Row extends { id: string }>(rows: Row[], id: string): Row {
  const row = rows.find((candidate) => candidate.id === id)
  if (!row) throw new Error(`There is no "${id}". The ids are ${rows.map((known) => known.id).join(', ')}.`)
  return row
}

export const tools: Record<string, SuiteTool<Office>> = {
  find_staff: {
    description: 'Find people by any part of their name, with the apps that they hold a licence for.',
    parameters: takes({ name: text }),
    run: ({ staff, licences }, { name }: { name: string }) =>
      staff
        .filter((person) => person.name.toLowerCase().includes(name.trim().toLowerCase()))
        .map((person) => ({
          ...person,
          apps: licences.filter(({ user }) => user === person.id).map(({ app }) => app),
        })),
  },
  set_status: {
    description: "Change the status of a person's account.",
    parameters: takes({ user: text, status: { type: 'string', enum: ['active', 'locked', 'closed'] } }),
    run({ staff }, { user, status }: { user: string; status: string }) {
      const person = byId(staff, user)
      if (person.status === status) throw new Error(`That account is already ${status}.`)
      return Object.assign(person, { status })
    },
  },
  list_apps: {
    description: 'List the apps, the teams that each is meant for, and its free seats.',
    run: ({ apps, licences }) =>
      apps.map(({ seats, ...app }) => ({
        ...app,
        freeSeats: seats - licences.filter((held) => held.app === app.id).length,
      })),
  },
  grant_licence: {
    description: 'Give a person a licence for an app. It is billed at once.',
    parameters: takes({ user: text, app: text }),
    run({ staff, apps, licences }, { user, app }: { user: string; app: string }) {
      licences.push({ user: byId(staff, user).id, app: byId(apps, app).id })
      return 'Granted.'
    },
  },
  revoke_licence: {
    description: 'Take a licence back.',
    parameters: takes({ user: text, app: text }),
    run({ licences }, { user, app }: { user: string; app: string }) {
      const index = licences.findIndex((held) => held.user === user && held.app === app)
      if (index < 0) throw new Error(`${user} holds no licence for ${app}.`)
      licences.splice(index, 1)
      return 'Revoked.'
    },
  },
  list_laptops: {
    description: 'List all laptops. One that has no holder is in stock.',
    run: ({ laptops }) => laptops,
  },
  assign_laptop: {
    description: 'Hand a laptop to a person, whoever holds it now.',
    parameters: takes({ laptop: text, user: text }),
    run({ laptops, staff }, { laptop, user }: { laptop: string; user: string }) {
      const machine = byId(laptops, laptop)
      if (machine.holder === user) throw new Error(`${user} already holds ${laptop}.`)
      return Object.assign(machine, { holder: byId(staff, user).id })
    },
  },
  network_status: {
    description: 'Whether the office network is up.',
    distractor: true,
    run: () => 'All systems are up.',
  },
}
