const HEX_PAIRS = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'))

const encoder = new TextEncoder()

function hex(bytes: Uint8Array): string {
  return bytes.reduce((text, byte) => text + HEX_PAIRS[byte], '')
}

function randomHex(bytes: number): string {
  return hex(crypto.getRandomValues(new Uint8Array(bytes)))
}

let lastTick = 0

/** Keeps the ids of two isolates apart. It is set on first use, because a Worker has no randomness during start-up. */
let isolateMark: string | undefined

/** An id that sorts by the time it was made, so that lists can page by id alone. */
export function newId(prefix: string): string {
  // A Worker's clock stands still between I/O, so ids of one millisecond are told apart by a count.
  lastTick = Math.max(lastTick + 1, Date.now() * 1000)
  isolateMark ??= randomHex(4)
  return `${prefix}_${lastTick.toString(36).padStart(11, '0')}${isolateMark}`
}

/** An unguessable string: a key, or the token of a report's link. */
export function newToken(prefix = ''): string {
  return prefix + randomHex(20)
}

export async function sha256(text: string): Promise<string> {
  return hex(new Uint8Array(await crypto.subtle.digest('SHA-256', encoder.encode(text))))
}
