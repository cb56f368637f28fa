import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { program } from 'commander'
import { messageOf } from '../../core/errors.ts'
import { newToken } from '../../core/ids.ts'
import { CliError, note } from '../output.ts'
import { PACKAGE_ROOT } from '../package.ts'

export const DEFAULT_FOLDER = '.rostrum'
export const DEFAULT_PORT = 8787

/** npm runs `npm start` in the clone's root. Paths are meant from where the user typed it, and the data stays in the root. */
export function returnToCallersFolder(): void {
  const { npm_lifecycle_event: script, INIT_CWD: typedIn, ROSTRUM_DATA: data } = process.env
  if (script !== 'start' || !typedIn || resolve() !== resolve(PACKAGE_ROOT) || resolve() === typedIn) return
  process.env.ROSTRUM_DATA = resolve(data || DEFAULT_FOLDER)
  process.chdir(typedIn)
}

/** The folder that holds a local server's data, made if it is missing. */
export function dataFolder(): string {
  const folder = resolve(program.opts().data ?? (process.env.ROSTRUM_DATA || DEFAULT_FOLDER))
  try {
    const isNew = mkdirSync(folder, { recursive: true, mode: 0o700 }) !== undefined
    if (isNew) {
      writeFileSync(join(folder, '.gitignore'), '*\n')
      note(`Made the data folder ${folder}. To use another, set ROSTRUM_DATA.`)
    }
  } catch (error) {
    throw new CliError(`Cannot use ${folder} as the data folder: ${messageOf(error)}. Name another with --data.`)
  }
  return folder
}

/** A secret that is made once and kept in the folder, readable by its owner alone. */
export function readOrCreateSecret(folder: string, name: string, prefix = ''): string {
  const path = join(folder, name)
  if (!existsSync(path)) writeFileSync(path, `${newToken(prefix)}\n`, { mode: 0o600, flag: 'wx', flush: true })
  const secret = readFileSync(path, 'utf8').trim()
  if (!secret) throw new CliError(`${path} is empty. Restore it from a backup, or delete it to have a new one made.`)
  return secret
}

export function adminKeyOf(folder: string): string {
  return process.env.ROSTRUM_API_KEY || readOrCreateSecret(folder, 'admin-key', 'rk_')
}
