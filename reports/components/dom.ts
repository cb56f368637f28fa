import { parseHTML } from 'linkedom'
import type { Html } from './html.ts'

/** The part of the DOM that reports use. A Worker's types have none of it. */
export interface DomNode {
  nodeType: number
  localName: string
  textContent: string
  attributes: Iterable<{ name: string; value: string }>
  childNodes: DomNode[]
  children: DomNode[]
  getAttribute(name: string): string | null
  matches(selector: string): boolean
  querySelectorAll(selector: string): DomNode[]
}

export const TEXT_NODE = 3

export function parseBody({ markup }: Html): DomNode {
  return parseHTML(`<html><body>${markup}</body></html>`).document.body
}

export function plainText(content: Html): string {
  return parseBody(content).textContent.replace(/\s+/g, ' ').trim()
}
