import { batchesOf } from './bulk.ts'
import type { Store } from './store.ts'

/**
 * A UTF-16 unit is at most three bytes of UTF-8, so a part stays under 100 KB. A row could hold 2 MB, but an export writes
 * each row as one statement, and D1 will not load a longer one.
 */
const PART_LENGTH = 30_000
const PARTS_PER_STATEMENT = 20

/** Cuts text into parts that each fit a row, never between the halves of a surrogate pair. */
export function splitText(text: string): string[] {
  const parts: string[] = []
  let start = 0
  do {
    let end = start + PART_LENGTH
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end -= 1
    parts.push(text.slice(start, end))
    start = end
  } while (start < text.length)
  return parts
}

/** The statements that replace some blobs, for a batch that writes them together with a row. */
export function blobStatements({ d1 }: Store, ...blobs: [key: string, text: string][]): D1PreparedStatement[] {
  const rows = blobs.flatMap(([key, text]) => splitText(text).map((part, index) => [key, index, part]))
  const inserts = Array.from(batchesOf(rows, PARTS_PER_STATEMENT), (some) => {
    const values = some.map(() => '(?, ?, ?)').join(', ')
    return d1.prepare(`insert into blobs (key, part, text) values ${values}`).bind(...some.flat())
  })
  const keys = JSON.stringify(blobs.map(([key]) => key))
  return [d1.prepare('delete from blobs where key in (select value from json_each(?))').bind(keys), ...inserts]
}

export async function putBlob(store: Store, key: string, text: string): Promise<void> {
  await store.d1.batch(blobStatements(store, [key, text]))
}

export async function getBlob({ d1 }: Store, key: string): Promise<string | undefined> {
  const parts = await d1.prepare('select text from blobs where key = ? order by part').bind(key).raw<[string]>()
  return parts.length === 0 ? undefined : parts.map(([text]) => text).join('')
}

/** Several blobs in one query, by key. */
export async function getBlobs({ d1 }: Store, keys: string[]): Promise<Map<string, string>> {
  const query = 'select key, text from blobs where key in (select value from json_each(?)) order by key, part'
  const texts = new Map<string, string>()
  for (const [key, part] of await d1.prepare(query).bind(JSON.stringify(keys)).raw<[string, string]>()) {
    texts.set(key, (texts.get(key) ?? '') + part)
  }
  return texts
}

export function putJson(store: Store, key: string, value: unknown): Promise<void> {
  return putBlob(store, key, JSON.stringify(value))
}

export async function getJson<Value>(store: Store, key: string): Promise<Value | undefined> {
  const text = await getBlob(store, key)
  return text === undefined ? undefined : JSON.parse(text)
}

/** The bounds of all keys that start with `prefix`. D1 refuses a LIKE pattern of over 50 bytes. */
export function prefixRange(prefix: string): [from: string, to: string] {
  return [prefix, `${prefix}\u{10ffff}`]
}

export function deleteRangeStatement({ d1 }: Store, [from, to]: [string, string]): D1PreparedStatement {
  return d1.prepare('delete from blobs where key >= ? and key < ?').bind(from, to)
}

export async function deleteBlobs(store: Store, prefix: string): Promise<void> {
  await deleteRangeStatement(store, prefixRange(prefix)).run()
}

const PROBE_KEY = 'health'

/** Several pages, because a full database may still fit a small row into a page that it has. */
const PROBE_LENGTH = 20_000

/** Throws if the database cannot take a new row. It leaves nothing behind. */
export async function probeWrite(store: Store): Promise<void> {
  const remove = store.d1.prepare('delete from blobs where key = ?').bind(PROBE_KEY)
  await store.d1.batch([...blobStatements(store, [PROBE_KEY, ' '.repeat(PROBE_LENGTH)]), remove])
}
