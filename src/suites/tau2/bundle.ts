// One domain's data: read from the benchmark's files, stored as one blob, and loaded for episodes to share.

import { z } from 'zod'
import { ApiError, quote } from '../../core/errors.ts'
import { type AirlineRecords, airlineSchema } from './airline/records.ts'
import { airlineWorld } from './airline/world.ts'
import { DOMAIN_FILES, type DomainName } from './files.ts'
import { loadsEach, loadsInOrder } from './python/json.ts'
import { type RetailRecords, retailSchema } from './retail/records.ts'
import { retailWorld } from './retail/world.ts'
import { parseProblem } from './schema-fields.ts'
import { type Tau2Task, tau2TaskSchema } from './task.ts'
import { carrierSchema, handsetSchema, type TelecomRecords } from './telecom/records.ts'
import { telecomWorld } from './telecom/world.ts'
import type { OpenWorld } from './world.ts'

type Records =
  | { domain: 'retail'; records: RetailRecords }
  | { domain: 'airline'; records: AirlineRecords }
  | { domain: 'telecom'; records: TelecomRecords }

/** Telecom's 14 MB of tasks repeat a few hundred parts. Each field or list item is an index into `parts`. */
interface PackedTasks {
  parts: unknown[]
  tasks: Record<string, number | number[]>[]
}

/** The stored blob. Its hash is the suite's version. */
export type Bundle = Records & {
  format: 1
  /** Policies and the simulated user's guidelines, by file name. */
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
  function refuse(problem: string): never {
    const message = `${name} ${problem}. Take it unchanged from τ²-bench 1.0.1.`
    throw new ApiError(422, 'invalid_checkout', message, `files.${name}`)
  }
  const text = files[name] ?? refuse('is missing')
  try {
    return parse(text)
  } catch (error) {
    return refuse(`cannot be read (${parseProblem(error)})`)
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
  const parts: unknown[] = []
  const indexes = new Map<string, number>()
  function indexOf(part: unknown): number {
    const json = JSON.stringify(part)
    const index = indexes.get(json) ?? parts.push(part) - 1
    indexes.set(json, index)
    return index
  }
  const pack = (value: unknown): number | number[] => (Array.isArray(value) ? value.map(indexOf) : indexOf(value))
  const tasks = loadsEach(text, (task) => mapValues(tau2TaskSchema.parse(task), pack))
  if (tasks.length === 0) throw new Error('it holds no task')
  return { parts, tasks }
}

function unpackTasks({ parts, tasks }: PackedTasks): Map<string, Tau2Task> {
  const unpack = (index: number | number[]): unknown => (Array.isArray(index) ? index.map(unpack) : parts[index])
  const unpacked = tasks.map((task) => mapValues(task, unpack) as Tau2Task)
  return new Map(unpacked.map((task) => [task.id, task]))
}

function mapValues<From, To>(object: Record<string, From>, convert: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, convert(value)]))
}

function readSplits(text: string, tasks: Map<string, Tau2Task>): Bundle['splits'] {
  const splits = z.record(z.string(), z.array(z.string())).parse(JSON.parse(text))
  const listed = Object.values(splits).flat()
  const unknown = listed.find((id) => !tasks.has(id))
  if (unknown !== undefined) throw new Error(`it names the task ${quote(unknown)}, which tasks.json lacks`)
  return splits
}

export async function readBundle(domain: DomainName, files: Files): Promise<Bundle> {
  const { required, optional } = DOMAIN_FILES[domain]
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
