import type { SectionName } from './viewer.ts'

export const HOME = '/console'
export const SIGN_IN = `${HOME}/sign-in`
export const SIGN_OUT = `${HOME}/sign-out`
export const COMPARE = `${HOME}/compare`

export type Query = Record<string, string | number | null | undefined>

/** The path of a section's list, of one item in it, or of an action on that item. */
export function pathOf(section: SectionName, id?: string, action?: string): string {
  if (section === 'overview') return HOME
  return [HOME, section, id && encodeURIComponent(id), action].filter(Boolean).join('/')
}

/** These stand apart from the lists, since a model's id may be "new". */
export function newPath(thing: 'evaluation' | 'endpoint' | 'device' | 'trial' | 'key'): string {
  return `${HOME}/new/${thing}`
}

/** Parameters without a value are left out. */
export function withQuery(path: string, query: Query = {}): string {
  const parameters = new URLSearchParams()
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined && value !== null && value !== '') parameters.set(name, String(value))
  }
  return parameters.size > 0 ? `${path}?${parameters}` : path
}
