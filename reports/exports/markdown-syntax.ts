import { fenceFor } from '../../src/core/markdown.ts'
import type { DomNode } from '../components/dom.ts'

export function escapeMarkdown(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\\`*_[\]<>|~&$#{}]/g, '\\$&')
}

export function codeBlock(text: string, language = ''): string {
  return [fenceFor(text, 3) + language, text, fenceFor(text, 3)].join('\n')
}

function ruleUnder(heading: DomNode): string {
  if (heading.matches('.align-center')) return ':-:'
  return heading.matches('.number, .align-right') ? '--:' : '---'
}

export function tableOf(table: DomNode, cellText: (cell: DomNode) => string): string {
  const [head = [], ...rows] = table.querySelectorAll('tr').map(({ children }) => children)
  const write = (cells: string[]): string => `| ${cells.join(' | ')} |`
  // Inside a table, a bar ends the cell even within code.
  const texts = (cells: DomNode[]): string[] => cells.map((cell) => cellText(cell).replace(/(?<!\\)\|/g, '\\|'))
  return [write(texts(head)), write(head.map(ruleUnder)), ...rows.map((cells) => write(texts(cells)))].join('\n')
}
