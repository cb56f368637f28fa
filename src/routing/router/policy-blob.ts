import type { Policy } from './policy.ts'
import type { Templates } from './templates.ts'

/** Numbers are little-endian, in base 64. */
interface PolicyBlob extends Pick<Policy, 'models' | 'steps'> {
  format: 1
  features: string
  emphasis: string
  weights: string
  templates?: (Omit<Templates, 'known'> & { known: number[] }) | undefined
}

const CHUNK = 8192

function toBase64(numbers: Uint32Array | Float32Array): string {
  const bytes = new Uint8Array(numbers.buffer, numbers.byteOffset, numbers.byteLength)
  const pieces: string[] = []
  for (let start = 0; start < bytes.length; start += CHUNK) {
    pieces.push(Reflect.apply(String.fromCharCode, undefined, bytes.subarray(start, start + CHUNK)))
  }
  return btoa(pieces.join(''))
}

function fromBase64(text: string): ArrayBuffer {
  const binary = atob(text)
  const bytes = new Uint8Array(binary.length)
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index)
  return bytes.buffer
}

export function writePolicy({ models, steps, vocabulary, weights, templates }: Policy): string {
  const blob: PolicyBlob = {
    format: 1,
    models,
    steps,
    features: toBase64(vocabulary.features),
    emphasis: toBase64(vocabulary.emphasis),
    weights: toBase64(weights),
    templates: templates && { ...templates, known: [...templates.known] },
  }
  return JSON.stringify(blob)
}

export function readPolicy(text: string): Policy {
  const { format, models, steps, features, emphasis, weights, templates }: PolicyBlob = JSON.parse(text)
  if (format !== 1) throw new Error(`This policy has format ${format}, which needs a newer Rostrum.`)
  const vocabulary = {
    features: new Uint32Array(fromBase64(features)),
    emphasis: new Float32Array(fromBase64(emphasis)),
  }
  return {
    models,
    steps,
    vocabulary,
    weights: new Float32Array(fromBase64(weights)),
    templates: templates && { ...templates, known: new Set(templates.known) },
  }
}
