import { decode } from '@jridgewell/sourcemap-codec'
import type { SourceLocation } from '../errors.ts'

/** The name under which a suite's source is compiled, and so appears in stack traces. */
export const SOURCE_NAME = 'suite.js'

const MAP_COMMENT = '\n//# sourceMappingURL=data:application/json;base64,'

export interface Source {
  code: string
  /** The innermost frame of a stack trace that is in the author's own files. */
  locate(trace: string): SourceLocation | undefined
}

type Lookup = (line: number, column: number) => SourceLocation[]

const unmapped: Lookup = (line) => [{ file: SOURCE_NAME, line }]

function lookupIn(base64: string): Lookup {
  try {
    const json = new TextDecoder().decode(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)))
    const { sources, mappings } = JSON.parse(json)
    const [files, lines] = [sources.map(String), decode(mappings)]
    return (line, column) => {
      const segments = lines[line - 1] ?? []
      const [, file, original] = segments.findLast(([start]) => start < column) ?? segments[0] ?? []
      return file === undefined || original === undefined ? [] : [{ file: files[file], line: original + 1 }]
    }
  } catch {
    // A broken map must not hide the error that it was meant to locate.
    return unmapped
  }
}

/** Separates a module's code from its inline source map, if it has one. */
export function readSource(source: string): Source {
  const at = source.lastIndexOf(MAP_COMMENT)
  let lookup: Lookup | undefined
  return {
    code: at < 0 ? source : source.slice(0, at),
    locate(trace) {
      const locations = [...trace.matchAll(/suite\.js:(\d+):(\d+)/g)].flatMap(([, line, column]) => {
        lookup ??= at < 0 ? unmapped : lookupIn(source.slice(at + MAP_COMMENT.length))
        return lookup(Number(line), Number(column))
      })
      return locations.find(({ file }) => !/node_modules\//.test(file)) ?? locations[0]
    },
  }
}
