import type { Context } from 'hono'
import { CLONE_HEADER } from '../../core/commands.ts'

export const CLONE_HEADER_DESCRIPTION = {
  [CLONE_HEADER]: "With `true`, the report's commands start with `npm start --` in place of `rostrum`.",
}

export function isFromClone(c: Context): true | undefined {
  return c.req.header(CLONE_HEADER) === 'true' || undefined
}
