const WIDEST_LINE = 170

/** JSON with a short record on each line, which is how a list of search results reads best. */
export function layOut(value: unknown, widest = WIDEST_LINE, indent = ''): string {
  const flat =
    JSON.stringify(value, null, 1)
      ?.replace(/(?<=[[{])\n *|\n *(?=[\]}])/g, '')
      .replace(/\n */g, ' ') ?? 'null'
  if (typeof value !== 'object' || value === null || flat.length <= widest || indent.length > 16) return flat
  const inner = `${indent}  `
  const [open, close] = Array.isArray(value) ? '[]' : '{}'
  const lines = Object.entries(value).map(
    ([name, item]) =>
      `${inner}${Array.isArray(value) ? '' : `${JSON.stringify(name)}: `}${layOut(item, widest, inner)}`,
  )
  return `${open}\n${lines.join(',\n')}\n${indent}${close}`
}

export function readable(text: string): string {
  const bare = (json: string): string => json.replace(/\s/g, '')
  try {
    const value: unknown = JSON.parse(text)
    // Parsing can round a number or drop a repeated key, and a transcript must show what was written.
    return bare(JSON.stringify(value)) === bare(text) ? layOut(value) : text
  } catch {
    return text
  }
}
