/** A fence of backticks that the text cannot close. */
export function fenceFor(text: string, shortest: number): string {
  const runs = text.match(/`+/g) ?? []
  return '`'.repeat(runs.reduce((longest, run) => Math.max(longest, run.length + 1), shortest))
}

export function inlineCode(text: string): string {
  const fence = fenceFor(text, 1)
  const padding = fence.length > 1 ? ' ' : ''
  return `${fence}${padding}${text.replace(/\s+/g, ' ')}${padding}${fence}`
}
