/** Beside the Worker's bundle, where scripts/build-suite-support.js puts it. A Worker cannot compile from bytes. */
const PATH = './quickjs.wasm'

export async function quickJsWasm(): Promise<WebAssembly.Module> {
  return (await import(/* @vite-ignore */ PATH)).default
}
