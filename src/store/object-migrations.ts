/** Brings an object's tables up to date. A list of steps is append only, like migrations/. */
export function migrate(storage: DurableObjectStorage, steps: string[]): void {
  const applied = storage.kv.get<number>('migrations') ?? 0
  if (applied >= steps.length) return
  for (const step of steps.slice(applied)) storage.sql.exec(step)
  storage.kv.put('migrations', steps.length)
}
