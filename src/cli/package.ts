import { createRequire } from 'node:module'
import { dirname } from 'node:path'

export const resolvePackageFile = createRequire(import.meta.url).resolve

/** The installed package, or the clone. */
export const PACKAGE_ROOT = dirname(resolvePackageFile('rostrum/package.json'))
