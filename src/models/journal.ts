/** Keeps whatever cannot be recomputed, so that work which is run again after a crash pays for nothing twice. */
export interface Journal {
  /** The value kept under `path`, or else the result of `produce`, kept before it is returned. A throw keeps nothing. */
  once<Value>(path: string, produce: () => Promise<Value>): Promise<Value>
}

/** For the proxy, which keeps no conversation. */
export const noJournal: Journal = { once: (_path, produce) => produce() }
