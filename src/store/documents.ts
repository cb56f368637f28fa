import { gt } from 'drizzle-orm'
import { newToken, sha256 } from '../core/ids.ts'
import { blobStatements, getBlob, getBlobs } from './blobs.ts'
import { batchesOf, upsertStatement } from './bulk.ts'
import { documents } from './schema.ts'
import type { Store } from './store.ts'

export type DocumentRow = typeof documents.$inferSelect
export type Document = { id: string; title: string; text: string }
export type StoredDocument = DocumentRow & Document

/** With the longest ids and titles, this many rows are still under the 1 MB of one statement. */
const ROWS_PER_STATEMENT = 100

/** Holds a token that every write replaces, so that an index can tell from one row whether it is up to date. */
const REVISION_KEY = 'documents/revision'

const textKey = (id: string): string => `documents/text/${id}`

export async function toStoredDocument({ id, title, text }: Document, createdAt: number): Promise<StoredDocument> {
  return { id, title, text, characters: text.length, hash: await sha256(JSON.stringify([id, title, text])), createdAt }
}

/** Undefined until the first write. */
export function getDocumentsRevision(store: Store): Promise<string | undefined> {
  return getBlob(store, REVISION_KEY)
}

async function commit(store: Store, statements: D1PreparedStatement[]): Promise<string> {
  const revision = newToken()
  await store.d1.batch([...statements, ...blobStatements(store, [REVISION_KEY, revision])])
  return revision
}

/** Saves all or none, each in place of any document of its id. Returns the new revision. */
export function saveDocuments(store: Store, saved: StoredDocument[]): Promise<string> {
  const statements = Array.from(batchesOf(saved, ROWS_PER_STATEMENT), (some) => [
    upsertStatement(store, documents, some),
    // As JSON, so that control characters get through an export to SQL.
    ...blobStatements(store, ...some.map(({ id, text }): [string, string] => [textKey(id), JSON.stringify(text)])),
  ])
  return commit(store, statements.flat())
}

/** Returns the new revision. */
export function deleteDocument(store: Store, id: string): Promise<string> {
  return commit(store, [
    store.d1.prepare('delete from documents where id = ?').bind(id),
    store.d1.prepare('delete from blobs where key = ?').bind(textKey(id)),
  ])
}

export function listDocumentRows({ db }: Store, after: string, limit: number): Promise<DocumentRow[]> {
  return db.select().from(documents).where(gt(documents.id, after)).orderBy(documents.id).limit(limit)
}

/** These rows with their texts, in one query. A row whose text is missing is left out. */
export async function withTexts(store: Store, rows: DocumentRow[]): Promise<StoredDocument[]> {
  const keys = rows.map(({ id }) => textKey(id))
  const texts = await getBlobs(store, keys)
  return rows.flatMap((row) => {
    const json = texts.get(textKey(row.id))
    return json === undefined ? [] : [{ ...row, text: JSON.parse(json) }]
  })
}
