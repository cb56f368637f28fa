// A bound on the tokens that an image can count as, from its size in pixels.
import { imageDimensionsFromData } from 'image-dimensions'
import { fieldsOf, stringOf } from '../core/json.ts'
import type { ContentPart } from '../core/messages.ts'

/** The highest known count for one image is about 48,000 tokens. */
export const MAX_IMAGE_TOKENS = 50_000

/** Some models count every image alike, or enlarge a small one. */
const MIN_IMAGE_TOKENS = 3000

/** The finest known grid has a token for each square of this many pixels, and one more for each row. */
const PATCH_PIXELS = 16

/** gpt-4o-mini charges an image as much as gpt-4o does, by counting 33 times the tokens. */
const TILED = { model: /gpt-4o-mini/, baseTokens: 2833, tileTokens: 5667, tilePixels: 512 }

/** A photograph's size follows its metadata, which can be this long. A multiple of four, so that it decodes. */
const HEADER_CHARACTERS = 256 * 1024

type Size = { width: number; height: number }

/** A request is measured several times, by a router for each of its members. */
const sizes = new WeakMap<ContentPart, Size | undefined>()

function readSize({ image_url }: ContentPart): Size | undefined {
  const url = stringOf(fieldsOf(image_url).url ?? image_url)
  const [prefix] = /^data:[^,]{0,200};base64,/.exec(url) ?? []
  if (!prefix) return undefined
  try {
    const header = atob(url.slice(prefix.length, prefix.length + HEADER_CHARACTERS))
    return imageDimensionsFromData(new Uint8Array(header.length).map((_, index) => header.charCodeAt(index)))
  } catch {
    return undefined
  }
}

/** An image that is only linked, or whose size cannot be read, counts as the largest. */
export function maxImageTokens(part: ContentPart, model: string): number {
  if (!sizes.has(part)) sizes.set(part, readSize(part))
  const { width = 0, height = 0 } = sizes.get(part) ?? {}
  if (!(width > 0 && height > 0)) return MAX_IMAGE_TOKENS
  const tokens = TILED.model.test(model)
    ? TILED.baseTokens + TILED.tileTokens * Math.ceil(width / TILED.tilePixels) * Math.ceil(height / TILED.tilePixels)
    : (Math.ceil(width / PATCH_PIXELS) + 1) * Math.ceil(height / PATCH_PIXELS)
  return Math.min(MAX_IMAGE_TOKENS, Math.max(MIN_IMAGE_TOKENS, tokens))
}
