import { type ConversationView, FEATURE_SPACE, featuresOf } from './features.ts'

/** The features that a policy has weights for. */
export interface Vocabulary {
  /** In ascending order. */
  features: Uint32Array
  /** Each one's inverse document frequency, dampened by a square root. */
  idf: Float32Array
}

/** A sparse vector of unit length. Its value at each of these vocabulary indices is that feature's `idf` times `scale`. */
export interface FeatureVector {
  indices: Uint16Array
  scale: number
}

const MAX_FEATURES = 2 ** 16

/** Below this many views, features that occur only once are kept, since there may be no others. */
const FEW_VIEWS = 500

export class FeatureCounter {
  readonly #counts = new Uint32Array(FEATURE_SPACE)
  #views = 0

  add(view: ConversationView): void {
    this.#views += 1
    for (const feature of featuresOf(view)) this.#counts[feature] = (this.#counts[feature] ?? 0) + 1
  }

  /** The most frequent features. */
  toVocabulary(maxFeatures: number): Vocabulary {
    const countOf = (feature: number): number => this.#counts[feature] ?? 0
    const minCount = this.#views < FEW_VIEWS ? 1 : 2
    const seen: number[] = []
    for (let feature = 0; feature < FEATURE_SPACE; feature++) if (countOf(feature) >= minCount) seen.push(feature)
    const kept = seen.sort((a, b) => countOf(b) - countOf(a)).slice(0, Math.min(maxFeatures, MAX_FEATURES))
    const features = Uint32Array.from(kept).sort()
    const idf = Float32Array.from(features, (feature) => Math.sqrt(1 + Math.log(this.#views / countOf(feature))))
    return { features, idf }
  }
}

/** The index of a value in an ascending list, or -1. */
export function binarySearch(sorted: ArrayLike<number>, value: number): number {
  let low = 0
  let high = sorted.length
  while (low < high) {
    const middle = (low + high) >>> 1
    if ((sorted[middle] ?? 0) < value) low = middle + 1
    else high = middle
  }
  return sorted[low] === value ? low : -1
}

export function vectorize({ features, idf }: Vocabulary, view: ConversationView): FeatureVector {
  const indices: number[] = []
  let squares = 0
  for (const feature of featuresOf(view)) {
    const index = binarySearch(features, feature)
    if (index < 0) continue
    indices.push(index)
    squares += (idf[index] ?? 0) ** 2
  }
  return { indices: Uint16Array.from(indices), scale: squares > 0 ? 1 / Math.sqrt(squares) : 0 }
}

/**
 * A fit holds all its vectors in memory, at two bytes a feature. The length of the text does not bound that: a character
 * of Chinese in a tool loop has up to four features, and one of English prose about half of one.
 */
export const MAX_FEATURES_IN_MEMORY = 16_000_000

export function countFeatures(views: readonly ConversationView[]): number {
  return views.reduce((count, view) => count + featuresOf(view).length, 0)
}
