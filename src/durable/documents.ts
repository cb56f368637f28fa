import { DurableObject } from 'cloudflare:workers'
import { indexable, matchAnyWord, splitPassages } from '../routing/tools/passages.ts'
import type { Env } from './env.ts'
import { migrate } from './storage.ts'

const MIGRATIONS = [
  `create table documents (
     id text primary key, title text not null, characters integer not null, createdAt integer not null
   ) without rowid;
   create table passages (id integer primary key, document text not null, text text not null);
   create index passages_document on passages (document);
   create virtual table words using fts5 (title, text, tokenize = 'porter unicode61 remove_diacritics 2')`,
]

/** A word in a title counts twice. */
const SEARCH = `select documents.id, documents.title, passages.text
  from (select rowid, bm25(words, 2, 1) as score from words where words match ? order by score, rowid limit ?) as best
  join passages on passages.id = best.rowid join documents on documents.id = passages.document
  order by best.score, best.rowid`

/** Longer queries are a pasted conversation, whose first words will do. */
const QUERY_LENGTH = 10_000

export type Document = { id: string; title: string; text: string }
export type DocumentSummary = { id: string; title: string; characters: number; createdAt: number }

/** The uploaded documents and their full-text index. It is not in D1, which cannot export a database that has one. */
export class Documents extends DurableObject<Env> {
  readonly #sql = this.ctx.storage.sql

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env)
    migrate(ctx.storage, MIGRATIONS)
  }

  /** Adds them, all or none. Each replaces any document of its id. */
  add(documents: Document[]): DocumentSummary[] {
    return this.ctx.storage.transactionSync(() => documents.map((document) => this.#insert(document)))
  }

  #insert({ id, title, text }: Document): DocumentSummary {
    const summary = { id, title, characters: text.length, createdAt: Date.now() }
    this.remove(id)
    this.#sql.exec('insert into documents values (?, ?, ?, ?)', id, title, text.length, summary.createdAt)
    for (const passage of splitPassages(text)) {
      this.#sql.exec('insert into passages (document, text) values (?, ?)', id, passage)
      const index = 'insert into words (rowid, title, text) values (last_insert_rowid(), ?, ?)'
      this.#sql.exec(index, indexable(title), indexable(passage))
    }
    return summary
  }

  /** False if there was none. */
  remove(id: string): boolean {
    this.#sql.exec('delete from words where rowid in (select id from passages where document = ?)', id)
    this.#sql.exec('delete from passages where document = ?', id)
    return this.#sql.exec('delete from documents where id = ? returning id', id).toArray().length > 0
  }

  list(after: string, limit: number): DocumentSummary[] {
    return this.#sql
      .exec<DocumentSummary>('select * from documents where id > ? order by id limit ?', after, limit)
      .toArray()
  }

  get(id: string): (DocumentSummary & Document) | undefined {
    const [summary] = this.#sql.exec<DocumentSummary>('select * from documents where id = ?', id)
    const passages = this.#sql.exec<{ text: string }>('select text from passages where document = ? order by id', id)
    return summary && { ...summary, text: Array.from(passages, ({ text }) => text).join('') }
  }

  /** The best passages, each under its document's id and title. */
  search(query: string, limit: number): Document[] {
    const match = matchAnyWord(query.slice(0, QUERY_LENGTH))
    return match ? this.#sql.exec<Document>(SEARCH, match, limit).toArray() : []
  }
}
