// Builds what uploaded suites need: QuickJS with a fuel counter, and the types that the package exports.
import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { copyFile, mkdir, readFile, rename, writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'

const QUICKJS = createRequire(import.meta.url).resolve('@jitl/quickjs-ng-wasmfile-release-sync/wasm')

const burn = (amount) => `(block
  (global.set $fuel (i32.sub (global.get $fuel) ${amount}))
  (if (i32.le_s (global.get $fuel) (i32.const 0)) (then (unreachable))))`

/** Copying or filling memory is one instruction however long it takes, so it is charged by the byte. */
const metered = (instruction) => `
  (func $metered.${instruction} (param $to i32) (param $from i32) (param $bytes i32)
    ${burn('(i32.shr_u (local.get $bytes) (i32.const 4))')}
    (memory.${instruction} (local.get $to) (local.get $from) (local.get $bytes)))`

const ADDITIONS = `(global $fuel (export "fuel") (mut i32) (i32.const 0x7fffffff)) ${metered('copy')} ${metered('fill')}`

/**
 * QuickJS's own interrupt handler is not asked inside built-ins, so a loop over `indexOf` would run for hours. Binaryen
 * calls a hook at every function and loop of the engine itself, and the hook becomes a countdown that traps at zero.
 */
async function addFuel(wasm) {
  const { default: binaryen } = await import('binaryen')
  const { BulkMemory, BulkMemoryOpt, MutableGlobals, NontrappingFPToInt, SignExt } = binaryen.Features
  const features = BulkMemory | BulkMemoryOpt | MutableGlobals | NontrappingFPToInt | SignExt

  const hooked = binaryen.readBinary(wasm)
  hooked.setFeatures(features)
  hooked.runPasses(['log-execution'])
  const text = hooked
    .emitText()
    .replace(/^ \(import .*\$log_execution.*$/m, '')
    .replace(/\(call \$log_execution\s+\(i32\.const \d+\)\s+\)/g, () => burn('(i32.const 1)'))
    .replace(/\(memory\.(copy|fill)\b/g, '(call $$metered.$1')
    .replace(/\)\s*$/, () => `${ADDITIONS})`)

  const fuelled = binaryen.parseText(text)
  fuelled.setFeatures(features)
  if (!fuelled.validate()) throw new Error('QuickJS is not valid WebAssembly once it has a fuel counter.')
  return fuelled.emitBinary()
}

/** The path of the instrumented QuickJS. Making it takes seconds, so it is kept until the engine or this file changes. */
export async function fuelledQuickJs() {
  const wasm = await readFile(QUICKJS)
  const recipe = await readFile(new URL(import.meta.url))
  const path = `.cache/quickjs-${createHash('sha256').update(wasm).update(recipe).digest('hex').slice(0, 16)}.wasm`
  if (existsSync(path)) return path
  await mkdir('.cache', { recursive: true })
  await writeFile(`${path}.${process.pid}`, await addFuel(wasm))
  await rename(`${path}.${process.pid}`, path)
  return path
}

export async function buildSuiteSupport() {
  await mkdir('dist/worker', { recursive: true })
  await copyFile(await fuelledQuickJs(), 'dist/worker/quickjs.wasm')
  // The file holds only types and imports nothing, so it is its own declaration.
  await mkdir('dist/types/suites', { recursive: true })
  await copyFile('src/suites/module/published-types.ts', 'dist/types/suites/module.d.ts')
}
