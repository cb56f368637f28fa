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
    // Most tests wait on a server, so even a small machine has room for four.
    maxWorkers: 4,
    // A file's state is in its own servers, so a worker need not load every module again for each.
    isolate: false,
    setupFiles: 'test/support/sandbox.ts',
    globalSetup: 'test/support/setup.ts',
  },
})
