// This isolate's single QuickJS instance. All sandboxed code shares its memory, so the sandbox never holds more than
// MEMORY_MB however many suites and episodes run. It holds no lasting state, so after a fault it is wiped and restarted.

import type { QuickJSContext, QuickJSWASMModule } from 'quickjs-emscripten-core'
import { sleep } from '../../core/retry.ts'
import { quickJsWasm } from './wasm.ts'

const MEMORY_MB = 48
const PAGES_PER_MB = 16
/** The least that this build of QuickJS starts with. */
const INITIAL_MB = 16
/** Any more, and the host's own stack overflows before QuickJS notices. */
const STACK_BYTES = 128 * 1024
/** About a quarter of a second of work, after which other requests get a turn. */
const FUEL_BETWEEN_PAUSES = 100_000_000

const LIMIT_MESSAGES = {
  work: 'used up the work that the sandbox allows at a time (an endless loop?)',
  memory: `used up the sandbox's ${MEMORY_MB} MB of memory`,
  stack: "overflowed the sandbox's stack (endless recursion?)",
}

/** Code went past a limit. The message continues a sentence whose subject the caller supplies. */
export class LimitError extends Error {
  constructor(limit: keyof typeof LIMIT_MESSAGES) {
    super(LIMIT_MESSAGES[limit])
  }
}

let memory: WebAssembly.Memory | undefined
let current: Promise<Machine> | undefined
let fuelUsed = 0
let fuelUsedAtLastPause = 0

export class Machine {
  /** How many jobs it has finished. */
  jobs = 0
  isDiscarded = false
  outOfMemory = false
  #fuelGranted = 0

  constructor(
    private readonly quickJs: QuickJSWASMModule,
    readonly fuel: WebAssembly.Global,
  ) {}

  /** An isolated context, without network or files. It lasts until the machine is discarded. */
  newContext(): QuickJSContext {
    const runtime = this.quickJs.newRuntime()
    runtime.setMaxStackSize(STACK_BYTES)
    return runtime.newContext()
  }

  /** Sets the job's remaining fuel. */
  refuel(fuel: number): void {
    fuelUsed += Math.max(0, this.#fuelGranted - Number(this.fuel.value))
    this.#fuelGranted = fuel
    this.fuel.value = fuel
  }

  /** Makes the next job start on a wiped machine. */
  discard(): void {
    if (!this.isDiscarded) current = undefined
    this.isDiscarded = true
  }
}

async function importQuickJs() {
  const [core, { default: variant }, wasm] = await Promise.all([
    import('quickjs-emscripten-core'),
    import('@jitl/quickjs-ng-wasmfile-release-sync'),
    quickJsWasm(),
  ])
  return { core, variant, wasm }
}

let modules: Awaited<ReturnType<typeof importQuickJs>> | undefined

/** It awaits no I/O, so no other request can come to wait on its promise, which workerd would not allow. */
async function start({ core, variant, wasm }: NonNullable<typeof modules>): Promise<Machine> {
  // A dropped memory would count against the isolate until it is collected, so the same one is used again.
  if (memory) new Uint8Array(memory.buffer).fill(0)
  memory ??= new WebAssembly.Memory({ initial: INITIAL_MB * PAGES_PER_MB, maximum: MEMORY_MB * PAGES_PER_MB })

  let instance: WebAssembly.Instance | undefined
  const quickJs: QuickJSWASMModule = await core.newQuickJSWASMModuleFromVariant(
    core.newVariant(variant, {
      wasmMemory: memory,
      emscriptenModule: {
        instantiateWasm(imports, onReady) {
          instance = new WebAssembly.Instance(wasm, imports)
          onReady(instance)
          return instance.exports
        },
      },
    }),
  )

  const machine = new Machine(quickJs, instance?.exports.fuel as WebAssembly.Global)
  haltWhenFull(memory, machine)
  return machine
}

/** QuickJS would throw an exception that the code can catch. Taking its fuel away stops it for certain. */
function haltWhenFull(capped: WebAssembly.Memory, machine: Machine): void {
  capped.grow = (pages) => {
    try {
      return WebAssembly.Memory.prototype.grow.call(capped, pages)
    } catch (error) {
      machine.outOfMemory = true
      machine.refuel(0)
      throw error
    }
  }
}

interface JobLimits {
  /** Counts QuickJS's function calls and loop iterations. A Worker's clock does not advance while code runs. */
  fuel: number
  /** Wipes the memory before and after the job. */
  isolated?: boolean
}

export async function runInSandbox<Result>(limits: JobLimits, job: (machine: Machine) => Result): Promise<Result> {
  const { fuel, isolated } = limits
  modules ??= await importQuickJs()
  for (;;) {
    current ??= start(modules)
    const machine = await current
    if (fuelUsed - fuelUsedAtLastPause > FUEL_BETWEEN_PAUSES) {
      await pause()
      continue
    }
    if (isolated && machine.jobs > 0) machine.discard()
    if (machine.isDiscarded) continue

    machine.refuel(fuel)
    try {
      return job(machine)
    } catch (error) {
      const fault = exceededLimit(error, machine) ?? error
      if (fault instanceof LimitError || fault instanceof WebAssembly.RuntimeError) machine.discard()
      // Others may have filled the memory, so retry, and blame the job only if it was the first on the machine.
      if (machine.outOfMemory && machine.jobs > 0) continue
      throw fault
    } finally {
      machine.refuel(0)
      machine.jobs++
      if (isolated) machine.discard()
    }
  }
}

/** Jobs do no I/O, so a queue of slow ones would keep the isolate from its sockets until they time out. */
async function pause(): Promise<void> {
  const before = fuelUsed
  await sleep(5)
  fuelUsedAtLastPause = Math.max(fuelUsedAtLastPause, before)
}

function exceededLimit(error: unknown, machine: Machine): LimitError | undefined {
  if (machine.outOfMemory) return new LimitError('memory')
  if (Number(machine.fuel.value) <= 0) return new LimitError('work')
  return error instanceof RangeError ? new LimitError('stack') : undefined
}
