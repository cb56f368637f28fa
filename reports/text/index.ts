// Every word that a report writes is in this folder, as whole sentences. The English ones give the catalogue's type, so
// a sentence that another language lacks does not compile. A sentence takes plain numbers and formats them itself, since
// its plurals and articles depend on them.

import type { Language } from '../../src/core/language.ts'
import { type Catalogue, english } from './en/index.ts'
import { italian } from './it/index.ts'

const CATALOGUES: Record<Language, Catalogue> = { en: english, it: italian }

/** How one report says things: its language's sentences and formats, and what it calls its models. */
export interface Wording {
  language: Language
  text: Catalogue
  format: Catalogue['format']
  /** By model id. A model without one goes by its id. */
  labels: ReadonlyMap<string, string>
}

export function wordingOf(language: Language, labels: Wording['labels'] = new Map()): Wording {
  const text = CATALOGUES[language]
  return { language, text, format: text.format, labels }
}

export const ENGLISH = wordingOf('en')
