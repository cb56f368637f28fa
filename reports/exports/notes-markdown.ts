// The author's notes, written back from the HTML that the page shows. Their source is never copied, since an open code
// fence in it would swallow the rest of the file, and raw HTML would run on the site that publishes it.

import { inlineCode } from '../../src/core/markdown.ts'
import { type DomNode, TEXT_NODE } from '../components/dom.ts'
import { codeBlock, escapeMarkdown, tableOf } from './markdown-syntax.ts'

const MARKS: Record<string, string> = { strong: '**', em: '*', s: '~~' }
const BLOCKS = 'p, h3, h4, ul, ol, blockquote, pre, table, hr'

function inline(node: DomNode): string {
  // An exclamation mark before a link would make an image of it.
  if (node.nodeType === TEXT_NODE) return escapeMarkdown(node.textContent).replace(/!$/, '\\!')
  if (node.matches('code')) return inlineCode(node.textContent)
  if (node.matches('br')) return '<br>'
  const text = node.childNodes.map(inline).join('')
  if (node.matches('a')) return `[${text}](${(node.getAttribute('href') ?? '').replace(/[()&]/g, '\\$&')})`
  const mark = MARKS[node.localName] ?? ''
  return `${mark}${text}${mark}`
}

/** Text that starts like a list's item or a rule stays text. */
function lineOf(nodes: DomNode[]): string {
  const text = nodes.map(inline).join('').trim()
  return text.replace(/^[-+=]/, '\\$&').replace(/^(\d+)([.)])/, '$1\\$2')
}

function list(node: DomNode): string {
  const start = Number(node.getAttribute('start') ?? 1)
  const items = node.children.map((item, index) => {
    const marker = node.matches('ol') ? `${start + index}. ` : '- '
    const isLoose = item.children.some((child) => child.matches('p'))
    const content = blocksIn(item).join(isLoose ? '\n\n' : '\n')
    return marker + content.replace(/\n(?=.)/g, `\n${' '.repeat(marker.length)}`)
  })
  return items.join('\n')
}

function block(node: DomNode): string {
  if (node.matches('h3, h4')) return `${'#'.repeat(Number(node.localName[1]))} ${lineOf(node.childNodes)}`
  if (node.matches('ul, ol')) return list(node)
  if (node.matches('blockquote')) return `> ${blocksIn(node).join('\n\n').replaceAll('\n', '\n> ')}`
  if (node.matches('table')) return tableOf(node, (cell) => lineOf(cell.childNodes))
  if (node.matches('hr')) return '***'
  if (!node.matches('pre')) return lineOf(node.childNodes)
  const language = node.children[0]?.getAttribute('class')?.match(/^language-([\w+-]+)$/)?.[1]
  return codeBlock(node.textContent.replace(/\n$/, ''), language)
}

/** A tight list's item holds its text without a paragraph around it, beside any blocks. */
function blocksIn({ childNodes }: DomNode): string[] {
  const written: string[] = []
  let run: DomNode[] = []
  for (const child of childNodes) {
    if (child.nodeType !== TEXT_NODE && child.matches(BLOCKS)) {
      written.push(lineOf(run), block(child))
      run = []
    } else run.push(child)
  }
  return [...written, lineOf(run)].filter(Boolean)
}

export function notesMarkdown(notes: DomNode): string {
  return blocksIn(notes).join('\n\n')
}
