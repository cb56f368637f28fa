import type { WireProtocol } from '../protocol.ts'
import { adaptationFor } from './adapt.ts'
import { completionsUrl } from './address.ts'
import { readReply } from './reply.ts'
import { buildBody } from './request.ts'

export const chatCompletions: WireProtocol = { url: completionsUrl, buildBody, readReply, adaptationFor }
