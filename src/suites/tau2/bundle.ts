// One domain's data: read from the benchmark's files, stored as one blob, and loaded for episodes to share.
import { z } from 'zod'
import { ApiError, messageOf, quote } from '../../core/errors.ts'
import { type AirlineRecords, airlineSchema } from './airline/records.ts'
import { airlineWorld } from './airline/world.ts'
import { type DomainName, FILES } from './files.ts'
import { loadsEach, loadsInOrder } from './python/json.ts'
import { type RetailRecords, retailSchema } from './retail/records.ts'
import { retailWorld } from './retail/world.ts'
import { type Tau2Task, taskSchema } from './task.ts'
import { carrierSchema, handsetSchema, type TelecomRecords } from './telecom/records.ts'
import { telecomWorld } from './telecom/world.ts'
import type { OpenWorld } from './world.ts'

type Records =
  | { domain: 'retail'; records: RetailRecords }
  | { domain: 'airline'; records: AirlineRecords }
  | { domain: 'telecom'; records: TelecomRecords }

/** Telecom's 14 MB of tasks repeat a few hundred parts. So a task's field, or each item of it, is a place in `parts`. */
interface PackedTasks {
  parts: unknown[]
  tasks: Record<string, number | number[]>[]
}

/** What is stored. */
export type Bundle = Records & {
  format: 1
  /** Policies and the simulated user's guidelines, by the names of their files. */
  texts: Record<string, string>
  splits: Record<string, string[]>
  packed: PackedTasks
}

/** A bundle, ready for episodes. Nothing in it is ever changed. */
export interface Domain extends Pick<Bundle, 'texts' | 'splits'> {
  name: DomainName
  tasks: Map<string, Tau2Task>
  open: OpenWorld
}

type Files = Record<string, string>

function read<Value>(files: Files, name: string, parse: (text: string) => Value): Value {
  const refuse = (problem: string): never => {
    throw new ApiError(
      422,
      'invalid_checkout',
      `${name} ${problem}. Take it unchanged from τ²-bench 1.0.1.`,
      `files.${name}`,
    )
  }
  const text = files[name] ?? refuse('is missing')
  try {
    return parse(text)
  } catch (error) {
    const [issue] = error instanceof z.ZodError ? error.issues : []
    return refuse(`cannot be read (${issue ? `${issue.path.join('.')}: ${issue.message}` : messageOf(error)})`)
  }
}

async function readRecords(domain: DomainName, files: Files): Promise<Records> {
  if (domain === 'retail')
    return { domain, records: read(files, 'db.json', (text) => retailSchema.parse(loadsInOrder(text))) }
  if (domain === 'airline')
    return { domain, records: read(files, 'db.json', (text) => airlineSchema.parse(loadsInOrder(text))) }
  const toml = await import('smol-toml')
  const carrier = read(files, 'db.toml', (text) => carrierSchema.parse(toml.parse(text)))
  const handset = read(files, 'user_db.toml', (text) => handsetSchema.parse(toml.parse(text)))
  return { domain, records: { ...carrier, ...handset } }
}

function packTasks(text: string): PackedTasks {
  const packed: PackedTasks = { parts: [], tasks: [] }
  const places = new Map<string, number>()
  const placeOf = (part: unknown): number => {
    const json = JSON.stringify(part)
    const place = places.get(json) ?? packed.parts.push(part) - 1
    places.set(json, place)
    return place
  }
  for (const task of loadsEach(text)) {
    const fields = Object.entries(taskSchema.parse(task))
    packed.tasks.push(
      Object.fromEntries(
        fields.map(([name, value]) => [name, Array.isArray(value) ? value.map(placeOf) : placeOf(value)]),
      ),
    )
  }
  if (packed.tasks.length === 0) throw new Error('it holds no task')
  return packed
}

function unpackTasks({ parts, tasks }: PackedTasks): Map<string, Tau2Task> {
  const partsAt = (place: number | number[]): unknown => (Array.isArray(place) ? place.map(partsAt) : parts[place])
  const unpacked = tasks.map(
    (task) => Object.fromEntries(Object.entries(task).map(([name, place]) => [name, partsAt(place)])) as Tau2Task,
  )
  return new Map(unpacked.map((task) => [task.id, task]))
}

function readSplits(text: string, tasks: Map<string, Tau2Task>): Bundle['splits'] {
  const splits = z.record(z.string(), z.array(z.string())).parse(JSON.parse(text))
  const unknown = Object.values(splits)
    .flat()
    .find((id) => !tasks.has(id))
  if (unknown !== undefined) throw new Error(`it names the task ${quote(unknown)}, which tasks.json lacks`)
  return splits
}

export async function readBundle(domain: DomainName, files: Files): Promise<Bundle> {
  const { required, optional } = FILES[domain]
  const textNames = [...required, ...optional.filter((name) => name in files)].filter((name) => name.endsWith('.md'))
  const texts = Object.fromEntries(textNames.map((name) => [name, read(files, name, String)]))
  const packed = read(files, 'tasks.json', packTasks)
  const splits = read(files, 'split_tasks.json', (text) => readSplits(text, unpackTasks(packed)))
  return { format: 1, ...(await readRecords(domain, files)), texts, splits, packed }
}

function worldOf({ domain, records }: Records): OpenWorld {
  if (domain === 'retail') return retailWorld(records)
  return domain === 'airline' ? airlineWorld(records) : telecomWorld(records)
}

export function loadBundle(bundle: Bundle): Domain {
  const { domain, texts, splits, packed } = bundle
  return { name: domain, texts, splits, tasks: unpackTasks(packed), open: worldOf(bundle) }
}
