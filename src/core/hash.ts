const FNV_PRIME = 0x01000193
export const FNV_OFFSET = 0x811c9dc5

/** One step of FNV-1a. Stored policies and clients' conversations hold these hashes, so it must never change. */
export function fnvStep(hash: number, unit: number): number {
  return Math.imul(hash ^ unit, FNV_PRIME) >>> 0
}

export function hashText(text: string, start = FNV_OFFSET): number {
  let hash = start
  for (let index = 0; index < text.length; index++) hash = fnvStep(hash, text.charCodeAt(index))
  return hash
}

/** 52 bits, for telling apart more texts than 32 could. */
export function fingerprint(text: string): number {
  const hash = hashText(text)
  return hash * 2 ** 20 + (hashText(text, hash) >>> 12)
}
