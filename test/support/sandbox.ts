// Import this first in a test that runs the sandbox under Node, which cannot import WebAssembly as workerd does.
import { readFile } from 'node:fs/promises'
import { vi } from 'vitest'
import { fuelledQuickJs } from '../../scripts/build-suite-support.js'

vi.mock('../../src/suites/sandbox/wasm.ts', () => ({
  quickJsWasm: async () => WebAssembly.compile(await readFile(await fuelledQuickJs())),
}))
