import { fileURLToPath } from 'node:url'

/** The installed package, or the clone. This code runs from its dist/cli.js. */
export const PACKAGE_ROOT = fileURLToPath(new URL('..', import.meta.url))
