import { quote } from '../../core/errors.ts'
import { CliError } from '../output.ts'

const hyphenated = (text: string): string => text.replace(/[^\w.-]+/g, '-')

/** A suite's id, from the name of its file. Importing again must find the same suite, so this may never change. */
export function suiteIdOf(name: string): string | undefined {
  if (/^[a-z\d]/i.test(name)) return hyphenated(name)
  return hyphenated(name.normalize('NFKD').replace(/\p{M}/gu, '')).replace(/^[_.-]+/, '') || undefined
}

export function failWithoutId(name: string): never {
  throw new CliError(`No id can be made from ${quote(name)}. Give one with --id.`)
}
