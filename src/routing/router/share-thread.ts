const ITEMS_BETWEEN_PAUSES = 200

/** For long loops, which have one thread with the proxy: every so many items, it lets waiting requests run. */
export async function shareThread(index: number): Promise<void> {
  if ((index + 1) % ITEMS_BETWEEN_PAUSES === 0) await new Promise((resolve) => setTimeout(resolve, 1))
}
