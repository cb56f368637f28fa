import { basename, dirname, resolve } from 'node:path'
import { quote } from '../../core/errors.ts'
import { CliError } from '../output.ts'
import { MODULE_FILE } from './bundle.ts'

const hyphenated = (text: string): string => text.replace(/[^\w.-]+/g, '-')

/** A suite's id, from the name of its file. Importing again must find the same suite, so this may never change. */
export function suiteIdOf(name: string): string | undefined {
  if (/^[a-z\d]/i.test(name)) return hyphenated(name)
  return hyphenated(name.normalize('NFKD').replace(/\p{M}/gu, '')).replace(/^[_.-]+/, '') || undefined
}

export function failWithoutId(name: string): never {
  throw new CliError(`No id can be made from ${quote(name)}. Give one with --id.`)
}

/** From the file's name, or from its folder's if the file has a generic name. */
export function suiteIdOfFile(file: string): string {
  const name = basename(file).replace(MODULE_FILE, '')
  const distinctName = ['suite', 'index'].includes(name) ? basename(dirname(resolve(file))) : name
  return suiteIdOf(distinctName) ?? failWithoutId(distinctName)
}
