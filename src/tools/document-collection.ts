import { createMutex } from '../core/concurrency.ts'
import { sha256 } from '../core/ids.ts'
import {
  type Document,
  deleteDocument,
  getDocumentsRevision,
  listDocumentRows,
  saveDocuments,
  toStoredDocument,
  withTexts,
} from '../store/documents.ts'
import type { Store } from '../store/store.ts'
import { DocumentIndex, type DocumentSummary } from './document-index.ts'

/** How much is moved between D1 and the index in one query. */
const BATCH_CHARACTERS = 3_000_000
const BATCH_DOCUMENTS = 500
const PAGE_ROWS = 2000

const RESUME_AFTER_MS = 10_000

/** The revision of a database that no document has been written to. */
const NEVER_WRITTEN = 'none'

/** Fills in the defaults of an upload, and replaces lone surrogates, which cannot be stored. */
export async function normalizeDocument({ id, title = '', text = '' }: Partial<Document>): Promise<Document> {
  const name = id ?? `doc_${(await sha256(`${title}\n${text}`)).slice(0, 20)}`
  return { id: name.toWellFormed(), title: title.toWellFormed(), text: text.toWellFormed() }
}

function* batchesBySize<Row extends DocumentSummary>(rows: Row[]): Generator<Row[]> {
  let batch: Row[] = []
  let characters = 0
  for (const row of rows) {
    if (batch.length === BATCH_DOCUMENTS || (batch.length > 0 && characters + row.characters > BATCH_CHARACTERS)) {
      yield batch
      batch = []
      characters = 0
    }
    batch.push(row)
    characters += row.characters
  }
  if (batch.length > 0) yield batch
}

/**
 * Writes documents to D1, and keeps their full-text index, because D1 cannot export a database that has one. D1 is the
 * source of truth: whenever its revision is not the one that was indexed, as after a restore, the index catches up first.
 */
export class DocumentCollection {
  readonly #index: DocumentIndex
  readonly #mutex = createMutex()

  constructor(
    private readonly store: Store,
    private readonly storage: DurableObjectStorage,
  ) {
    this.#index = new DocumentIndex(storage)
  }

  /** Adds them, all or none. Each replaces any document of its id. */
  add(documents: Document[]): Promise<DocumentSummary[]> {
    return this.#mutex(async () => {
      await this.#catchUp()
      const stored = await Promise.all(documents.map((document) => toStoredDocument(document, Date.now())))
      // Two documents without an id may be the same one.
      const distinct = [...new Map(stored.map((document) => [document.id, document])).values()]
      const revision = await saveDocuments(this.store, distinct)
      this.#index.put(distinct)
      this.storage.kv.put('revision', revision)
      return stored.map(({ id, title, characters, createdAt }) => ({ id, title, characters, createdAt }))
    })
  }

  /** False if there was none. */
  remove(id: string): Promise<boolean> {
    return this.#mutex(async () => {
      await this.#catchUp()
      if (!this.#index.has(id)) return false
      const revision = await deleteDocument(this.store, id)
      this.#index.remove(id)
      this.storage.kv.put('revision', revision)
      return true
    })
  }

  /** Readers wait for one another only while the index is behind. */
  async read<Result>(query: (index: DocumentIndex) => Result): Promise<Result> {
    if (this.#hasIndexed(await getDocumentsRevision(this.store))) return query(this.#index)
    return this.#mutex(() => this.#catchUp().then(() => query(this.#index)))
  }

  #hasIndexed(revision = NEVER_WRITTEN): boolean {
    return this.storage.kv.get<string>('revision') === revision
  }

  /** Each batch's progress is kept, so if a crash or the limit on queries cuts this short, the alarm goes on from there. */
  async #catchUp(): Promise<void> {
    const { storage } = this
    const revision = await getDocumentsRevision(this.store)
    if (this.#hasIndexed(revision)) return
    storage.kv.delete('revision')
    await storage.setAlarm(Date.now() + RESUME_AFTER_MS)
    // Without a revision the database predates documents in D1, so the index has the only copy of them.
    if (revision === undefined) this.#index.markAllUnsaved()
    const afterMove = await this.#moveToD1()
    await this.#indexFromD1()
    storage.kv.put('revision', afterMove ?? revision ?? NEVER_WRITTEN)
    await storage.deleteAlarm()
  }

  /** Release 0.1.0 kept documents only in the index. Returns D1's new revision, if there were any to move. */
  async #moveToD1(): Promise<string | undefined> {
    let revision: string | undefined
    for (const batch of batchesBySize(this.#index.unsaved())) {
      const stored = await Promise.all(
        batch.map(({ id, title, createdAt }) =>
          toStoredDocument({ id, title, text: this.#index.textOf(id) }, createdAt),
        ),
      )
      revision = await saveDocuments(this.store, stored)
      for (const document of stored) this.#index.markSaved(document)
    }
    return revision
  }

  async #indexFromD1(): Promise<void> {
    const indexed = this.#index.hashes()
    let page = await listDocumentRows(this.store, '', PAGE_ROWS)
    for (let last = page.at(-1); last; last = page.at(-1)) {
      const outdated = page.filter(({ id, hash }) => indexed.get(id) !== hash)
      for (const batch of batchesBySize(outdated)) this.#index.put(await withTexts(this.store, batch))
      for (const { id } of page) indexed.delete(id)
      page = await listDocumentRows(this.store, last.id, PAGE_ROWS)
    }
    for (const id of indexed.keys()) this.#index.remove(id)
  }
}
