// The one QuickJS of this isolate. All sandboxed code shares its memory, so the sandbox never holds more than
// MEMORY_MB however many suites and episodes run. Nothing in it needs to survive: after a fault it is wiped and restarted.
import type { QuickJSContext, QuickJSWASMModule } from 'quickjs-emscripten-core'
import { quickJsWasm } from './wasm.ts'

const MEMORY_MB = 48
const PAGES_PER_MB = 16
/** The least that this build of QuickJS starts with. */
const INITIAL_MB = 16
/** Any more, and the host's own stack overflows before QuickJS notices. */
const STACK_BYTES = 128 * 1024
/** About a quarter of a second of work, after which other requests get a turn. */
const FUEL_BETWEEN_PAUSES = 100_000_000

const EXCESS = {
  work: 'used up the work that the sandbox allows at a time (an endless loop?)',
  memory: `used up the sandbox's ${MEMORY_MB} MB of memory`,
  stack: "overflowed the sandbox's stack (endless recursion?)",
}

/** Code went past a limit. The message has no subject, which only the caller knows. */
export class LimitError extends Error {
  constructor(readonly limit: keyof typeof EXCESS) {
    super(EXCESS[limit])
  }
}

export interface Machine {
  /** How many jobs it has finished. */
  jobs: number
  /** A world of its own: no network, no files, no way to another context. It lasts until the machine is scrapped. */
  newContext(): QuickJSContext
  /** Sets what is left of the job's allowance. */
  refuel(fuel: number): void
  /** Has the next job start on a wiped machine. */
  scrap(): void
}

interface Running extends Machine {
  fuel: WebAssembly.Global
  scrapped: boolean
  outOfMemory: boolean
  /** What the tank held when it was last filled. */
  filled: number
}

let memory: WebAssembly.Memory | undefined
let current: Promise<Running> | undefined
let burnt = 0
let burntAtLastPause = 0

async function loadParts() {
  const [core, { default: variant }, wasm] = await Promise.all([
    import('quickjs-emscripten-core'),
    import('@jitl/quickjs-ng-wasmfile-release-sync'),
    quickJsWasm(),
  ])
  return { core, variant, wasm }
}

let parts: Awaited<ReturnType<typeof loadParts>> | undefined

/** It awaits no I/O, so no other request can come to wait on its promise, which workerd would not allow. */
async function start({ core, variant, wasm }: NonNullable<typeof parts>): Promise<Running> {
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

  const machine: Running = {
    fuel: instance?.exports.fuel as WebAssembly.Global,
    jobs: 0,
    scrapped: false,
    outOfMemory: false,
    filled: 0,
    newContext() {
      const runtime = quickJs.newRuntime()
      runtime.setMaxStackSize(STACK_BYTES)
      return runtime.newContext()
    },
    refuel(fuel) {
      burnt += Math.max(0, machine.filled - Number(machine.fuel.value))
      machine.filled = fuel
      machine.fuel.value = fuel
    },
    scrap() {
      if (!machine.scrapped) current = undefined
      machine.scrapped = true
    },
  }
  haltWhenFull(memory, machine)
  return machine
}

/** QuickJS would throw an exception that the code can catch. Taking its fuel away stops it for certain. */
function haltWhenFull(capped: WebAssembly.Memory, machine: Running): void {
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

export interface Allowance {
  /** Function calls and loop turns of the engine. A Worker's clock stands still, so time cannot be the limit. */
  fuel: number
  /** Nothing of any other job is in memory before it, and none sees its memory after. */
  alone?: boolean
}

export async function onMachine<Result>(
  { fuel, alone }: Allowance,
  job: (machine: Machine) => Result,
): Promise<Result> {
  parts ??= await loadParts()
  for (;;) {
    current ??= start(parts)
    const machine = await current
    if (burnt - burntAtLastPause > FUEL_BETWEEN_PAUSES) {
      await pause()
      continue
    }
    if (alone && machine.jobs > 0) machine.scrap()
    if (machine.scrapped) continue

    machine.refuel(fuel)
    try {
      return job(machine)
    } catch (error) {
      const fault = limitBehind(error, machine) ?? error
      if (fault instanceof LimitError || fault instanceof WebAssembly.RuntimeError) machine.scrap()
      // Others may have filled the memory, so only a job that had it to itself is to blame.
      if (machine.outOfMemory && machine.jobs > 0) continue
      throw fault
    } finally {
      machine.refuel(0)
      machine.jobs++
      if (alone) machine.scrap()
    }
  }
}

/** Jobs do no I/O, so a queue of slow ones would keep the isolate from its sockets until they time out. */
async function pause(): Promise<void> {
  const before = burnt
  await new Promise((resolve) => setTimeout(resolve, 5))
  burntAtLastPause = Math.max(burntAtLastPause, before)
}

function limitBehind(error: unknown, machine: Running): LimitError | undefined {
  if (machine.outOfMemory) return new LimitError('memory')
  if (Number(machine.fuel.value) <= 0) return new LimitError('work')
  return error instanceof RangeError ? new LimitError('stack') : undefined
}
