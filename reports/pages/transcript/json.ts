const MAX_LINE_WIDTH = 170

/** JSON with a short record on each line, which is how a list of search results reads best. */
export function formatJson(value: unknown, width = MAX_LINE_WIDTH, indent = ''): string {
  const flat =
    JSON.stringify(value, null, 1)
      ?.replace(/(?<=[[{])\n *|\n *(?=[\]}])/g, '')
      .replace(/\n */g, ' ') ?? 'null'
  if (typeof value !== 'object' || value === null || flat.length <= width || indent.length > 16) return flat
  const inner = `${indent}  `
  const [open, close] = Array.isArray(value) ? '[]' : '{}'
  const keyOf = (name: string): string => (Array.isArray(value) ? '' : `${JSON.stringify(name)}: `)
  const lines = Object.entries(value).map(([name, item]) => inner + keyOf(name) + formatJson(item, width, inner))
  return `${open}\n${lines.join(',\n')}\n${indent}${close}`
}

/** Text that is JSON, formatted. Any other text is returned as it is. */
export function formatIfJson(text: string): string {
  const bare = (json: string): string => json.replace(/\s/g, '')
  try {
    const value: unknown = JSON.parse(text)
    // Parsing can round a number or drop a repeated key, and a transcript must show what was written.
    return bare(JSON.stringify(value)) === bare(text) ? formatJson(value) : text
  } catch {
    return text
  }
}
