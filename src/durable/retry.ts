const WAITS_MS = [100, 400, 1500, 5000]

/** For calls to D1 or another object, which fail now and then and on every deploy. `attempt` must bear repeating. */
export async function retrying<Result>(attempt: () => Promise<Result>): Promise<Result> {
  for (const wait of WAITS_MS) {
    try {
      return await attempt()
    } catch {
      await scheduler.wait(wait)
    }
  }
  return attempt()
}
