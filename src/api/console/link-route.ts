import { z } from 'zod'
import { SCOPES } from '../../ledger/keys.ts'
import { originOf, route } from '../http/route.ts'
import { issueToken, LIFETIME_SECONDS } from './tokens.ts'

const signInLinkSchema = z.object({ url: z.string(), expiresInSeconds: z.int() })

export type SignInLink = z.infer<typeof signInLinkSchema>

export const signInLinkRoute = route({
  method: 'post',
  path: '/v1/console/links',
  summary: 'Make a link that signs one browser in to the console as this key, once',
  scopes: SCOPES,
  status: 201,
  response: signInLinkSchema,
  async handle({ c, services, caller }) {
    const token = await issueToken(services, 'link', caller)
    return { url: `${originOf(c)}/console/link/${token}`, expiresInSeconds: LIFETIME_SECONDS.link }
  },
})
