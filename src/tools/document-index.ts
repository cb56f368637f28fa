import type { Document, DocumentRow, StoredDocument } from '../store/documents.ts'
import { migrate } from '../store/object-migrations.ts'
import { indexable, matchAnyWord, splitPassages } from './passages.ts'

const MIGRATIONS = [
  `create table documents (
     id text primary key, title text not null, characters integer not null, createdAt integer not null
   ) without rowid;
   create table passages (id integer primary key, document text not null, text text not null);
   create index passages_document on passages (document);
   create virtual table words using fts5 (title, text, tokenize = 'porter unicode61 remove_diacritics 2')`,
  // Null for a document that D1 does not have yet.
  'alter table documents add column hash text',
]

/** A word in a title counts twice. Ties go by the document's id, so that a rebuilt index gives the same results. */
const SEARCH = `select documents.id, documents.title, passages.text
  from (
    select passages.id, passages.document, bm25(words, 2, 1) as score from words join passages on passages.id = words.rowid
    where words match ? order by score, passages.document, passages.id limit ?
  ) as best
  join passages on passages.id = best.id join documents on documents.id = best.document
  order by best.score, best.document, best.id`

/** A longer query is a pasted conversation, and its start is enough. */
const QUERY_LENGTH = 10_000

const SUMMARIES = 'select id, title, characters, createdAt from documents'

export type DocumentSummary = Omit<DocumentRow, 'hash'>

export interface CollectionState {
  /** The same for the same ids, titles and texts, whenever and in whatever order they were added. */
  digest: string
  /** When a document was last added or replaced. Null if there are none. */
  lastAddedAt: number | null
}

/** The documents' full-text index, in a Durable Object's SQLite. */
export class DocumentIndex {
  readonly #sql: SqlStorage
  #state: CollectionState | undefined

  constructor(private readonly storage: DurableObjectStorage) {
    migrate(storage, MIGRATIONS)
    this.#sql = storage.sql
  }

  /** Each replaces any document of its id. */
  put(documents: StoredDocument[]): void {
    this.storage.transactionSync(() => {
      for (const document of documents) this.#insert(document)
    })
  }

  #insert({ id, title, text, characters, createdAt, hash }: StoredDocument): void {
    this.remove(id)
    this.#sql.exec('insert into documents values (?, ?, ?, ?, ?)', id, title, characters, createdAt, hash)
    for (const passage of splitPassages(text)) {
      this.#sql.exec('insert into passages (document, text) values (?, ?)', id, passage)
      const index = 'insert into words (rowid, title, text) values (last_insert_rowid(), ?, ?)'
      this.#sql.exec(index, indexable(title), indexable(passage))
    }
  }

  remove(id: string): void {
    this.#state = undefined
    this.#sql.exec('delete from words where rowid in (select id from passages where document = ?)', id)
    this.#sql.exec('delete from passages where document = ?', id)
    this.#sql.exec('delete from documents where id = ?', id)
  }

  has(id: string): boolean {
    return this.#sql.exec('select 1 from documents where id = ?', id).toArray().length > 0
  }

  /** Each document's hash, by id. */
  hashes(): Map<string, string | null> {
    return new Map(this.#sql.exec('select id, hash from documents').raw<[string, string | null]>())
  }

  /** The documents that D1 does not have yet. */
  unsaved(): DocumentSummary[] {
    return this.#sql.exec<DocumentSummary>(`${SUMMARIES} where hash is null`).toArray()
  }

  markAllUnsaved(): void {
    this.#sql.exec('update documents set hash = null')
  }

  markSaved({ id, hash }: DocumentRow): void {
    this.#state = undefined
    this.#sql.exec('update documents set hash = ? where id = ?', hash, id)
  }

  list(after: string, limit: number): DocumentSummary[] {
    return this.#sql.exec<DocumentSummary>(`${SUMMARIES} where id > ? order by id limit ?`, after, limit).toArray()
  }

  get(id: string): (DocumentSummary & Document) | undefined {
    const [summary] = this.#sql.exec<DocumentSummary>(`${SUMMARIES} where id = ?`, id)
    return summary && { ...summary, text: this.textOf(id) }
  }

  textOf(id: string): string {
    const passages = this.#sql.exec<{ text: string }>('select text from passages where document = ? order by id', id)
    return Array.from(passages, ({ text }) => text).join('')
  }

  /** The best passages, each under its document's id and title. */
  search(query: string, limit: number): Document[] {
    const match = matchAnyWord(query.slice(0, QUERY_LENGTH))
    return match ? this.#sql.exec<Document>(SEARCH, match, limit).toArray() : []
  }

  /** The digest is an XOR of hashes. That needs no `await`, so the index cannot change between it and a search. */
  state(): CollectionState {
    if (this.#state) return this.#state
    let digest = 0n
    let lastAddedAt: number | null = null
    const rows = this.#sql.exec<Pick<DocumentRow, 'hash' | 'createdAt'>>('select hash, createdAt from documents')
    for (const { hash, createdAt } of rows) {
      digest ^= BigInt(`0x${hash}`)
      lastAddedAt = Math.max(lastAddedAt ?? 0, createdAt)
    }
    this.#state = { digest: digest.toString(16), lastAddedAt }
    return this.#state
  }
}
