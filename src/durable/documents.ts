import { DurableObject } from 'cloudflare:workers'
import type { Document } from '../store/documents.ts'
import { DocumentCollection } from '../tools/document-collection.ts'
import type { CollectionState, DocumentSummary } from '../tools/document-index.ts'
import type { Env } from './env.ts'
import { servicesOf } from './services.ts'

/** Owns the storage of the documents' full-text index. */
export class Documents extends DurableObject<Env> {
  readonly #collection = new DocumentCollection(servicesOf(this.env).store, this.ctx.storage)

  add(documents: Document[]): Promise<DocumentSummary[]> {
    return this.#collection.add(documents)
  }

  remove(id: string): Promise<boolean> {
    return this.#collection.remove(id)
  }

  list(after: string, limit: number): Promise<DocumentSummary[]> {
    return this.#collection.read((index) => index.list(after, limit))
  }

  get(id: string): Promise<(DocumentSummary & Document) | undefined> {
    return this.#collection.read((index) => index.get(id))
  }

  search(query: string, limit: number): Promise<Document[]> {
    return this.#collection.read((index) => index.search(query, limit))
  }

  /** Null if the documents do not have this digest. */
  searchAt(digest: string, query: string, limit: number): Promise<Document[] | null> {
    return this.#collection.read((index) => (index.state().digest === digest ? index.search(query, limit) : null))
  }

  state(): Promise<CollectionState> {
    return this.#collection.read((index) => index.state())
  }

  /** Brings D1 and the index into agreement. */
  sync(): Promise<void> {
    return this.#collection.read(() => undefined)
  }

  override alarm(): Promise<void> {
    return this.sync()
  }
}
