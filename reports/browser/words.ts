import type { Language } from '../../src/core/language.ts'
import { browser as en } from '../text/en/browser.ts'
import { browser as it } from '../text/it/browser.ts'

// One script serves every language, so that the security policy has one hash.
const WORDS: Record<Language, typeof en> = { en, it }

export const language = document.documentElement.lang
export const words = WORDS[language as Language] ?? en
