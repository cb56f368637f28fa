// Node cannot import WebAssembly as workerd does. Test files share their modules, so this runs before every one of them.
import { readFile } from 'node:fs/promises'
import { vi } from 'vitest'

vi.mock('../../src/suites/sandbox/wasm.ts', () => ({
  async quickJsWasm() {
    const { fuelledQuickJs } = await import('../../scripts/build-suite-support.js')
    return WebAssembly.compile(await readFile(await fuelledQuickJs()))
  },
}))
