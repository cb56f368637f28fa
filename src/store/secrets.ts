import { decodeBase64, encodeBase64 } from 'hono/utils/encode'
import { ApiError } from '../core/errors.ts'
import type { Store } from './store.ts'

const FORMAT = 'v1'

async function cipherKey({ secret }: Store): Promise<CryptoKey> {
  if (!secret) {
    throw new ApiError(503, 'no_secret', 'The server has no ROSTRUM_SECRET to encrypt keys with. Set it and restart.')
  }
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(secret))
  return crypto.subtle.importKey('raw', digest, 'AES-GCM', false, ['encrypt', 'decrypt'])
}

/** Encrypts a key for storage. */
export async function seal(store: Store, text: string): Promise<string> {
  const iv = crypto.getRandomValues(new Uint8Array(12))
  const key = await cipherKey(store)
  const sealed = await crypto.subtle.encrypt({ name: 'AES-GCM', iv }, key, new TextEncoder().encode(text))
  return [FORMAT, encodeBase64(iv.buffer), encodeBase64(sealed)].join('.')
}

/** Decrypts a stored key. `owner` names whose it is, should that fail. */
export async function unseal(store: Store, sealed: string, owner: string): Promise<string> {
  const [, iv = '', data = ''] = sealed.split('.')
  const key = await cipherKey(store)
  try {
    const text = await crypto.subtle.decrypt({ name: 'AES-GCM', iv: decodeBase64(iv) }, key, decodeBase64(data))
    return new TextDecoder().decode(text)
  } catch {
    const message = `The key of "${owner}" was stored under another ROSTRUM_SECRET. Restore that secret, or send the key again.`
    throw new ApiError(409, 'unreadable_key', message)
  }
}
