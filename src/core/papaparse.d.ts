// @types/papaparse would bring in Node's globals, and Worker code that used one would then pass the type check.
declare module 'papaparse' {
  export function unparse(rows: string[][], options: { quotes(cell: string): boolean }): string
}
