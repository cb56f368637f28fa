import { FEATURE_SPACE, featuresOf, type View } from './features.ts'

/** The features that a policy has weights for. */
export interface Vocabulary {
  /** In ascending order. */
  features: Uint32Array
  /** How much each one counts: a rare one says more. */
  emphasis: Float32Array
}

/** A view as a vector of unit length: each place holds its feature's emphasis, times `scale`. */
export interface Input {
  places: Uint16Array
  scale: number
}

const MAX_FEATURES = 2 ** 16

/** With fewer views than this, a feature of a single one may be all that there is to go by. */
const FEW_VIEWS = 500

export class FeatureCount {
  readonly #counts = new Uint32Array(FEATURE_SPACE)
  #views = 0

  add(view: View): void {
    this.#views += 1
    for (const feature of featuresOf(view)) this.#counts[feature] = (this.#counts[feature] ?? 0) + 1
  }

  /** The most frequent features, at most `most` of them. */
  toVocabulary(most: number): Vocabulary {
    const countOf = (feature: number): number => this.#counts[feature] ?? 0
    const least = this.#views < FEW_VIEWS ? 1 : 2
    const seen: number[] = []
    for (let feature = 0; feature < FEATURE_SPACE; feature++) if (countOf(feature) >= least) seen.push(feature)
    const kept = seen.sort((a, b) => countOf(b) - countOf(a)).slice(0, Math.min(most, MAX_FEATURES))
    const features = Uint32Array.from(kept).sort()
    const emphasis = Float32Array.from(features, (feature) => Math.sqrt(1 + Math.log(this.#views / countOf(feature))))
    return { features, emphasis }
  }
}

function placeOf(features: Uint32Array, feature: number): number {
  let low = 0
  let high = features.length
  while (low < high) {
    const middle = (low + high) >>> 1
    if ((features[middle] ?? 0) < feature) low = middle + 1
    else high = middle
  }
  return features[low] === feature ? low : -1
}

export function encode({ features, emphasis }: Vocabulary, view: View): Input {
  const places: number[] = []
  let squares = 0
  for (const feature of featuresOf(view)) {
    const place = placeOf(features, feature)
    if (place < 0) continue
    places.push(place)
    squares += (emphasis[place] ?? 0) ** 2
  }
  return { places: Uint16Array.from(places), scale: squares > 0 ? 1 / Math.sqrt(squares) : 0 }
}

/**
 * A fit holds all its inputs, at two bytes a feature. Their length does not bound that: a character of Chinese in a
 * tool loop has up to four features, and one of English prose about half of one.
 */
export const MAX_FEATURES_HELD = 16_000_000

/** The most places that these views can take as inputs. */
export function featuresIn(views: readonly View[]): number {
  return views.reduce((count, view) => count + featuresOf(view).length, 0)
}
