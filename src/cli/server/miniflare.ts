import { createRequire } from 'node:module'
import type * as miniflare from 'miniflare'

// An `import` would have Node scan this large CommonJS file twice before running it, which is a quarter of a server's start.
export const { Miniflare, Response }: typeof miniflare = createRequire(import.meta.url)('miniflare')
