import { z } from 'zod'
import { quote } from '../core/errors.ts'

/** Reads ROSTRUM_PRICES_URL. `default` stands for the price library's own address. Throws at a bad value. */
export function parsePriceSource(setting: string | undefined): URL | 'default' | 'off' {
  const text = setting?.trim()
  if (!text) return 'default'
  if (text === 'off') return text
  const url = z.url().safeParse(text).success ? new URL(text) : undefined
  if (url?.username || url?.password) {
    throw new Error('ROSTRUM_PRICES_URL has a user name or a password, which cannot be sent. Put a token in its query.')
  }
  if (url?.protocol === 'https:' || url?.protocol === 'http:') return url
  const shown = quote(text.replace(/\?.*/s, ''))
  throw new Error(`ROSTRUM_PRICES_URL is ${shown}. Use the http or https URL of a price file, or "off".`)
}
