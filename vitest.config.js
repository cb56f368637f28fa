import { defineConfig } from 'vitest/config'
import { viteTextImports } from './scripts/text-imports.js'

export default defineConfig({
  plugins: [viteTextImports],
  test: {
    include: ['test/**/*.test.ts'],
    // Otherwise Vitest empties every stylesheet, even one imported as text.
    css: true,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Most tests wait on a server, so even a small machine has room for five.
    maxWorkers: 5,
  },
})
