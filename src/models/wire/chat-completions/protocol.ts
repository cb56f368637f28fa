import type { WireProtocol } from '../protocol.ts'
import { adaptationFor } from './adapt.ts'
import { readReply } from './reply.ts'
import { buildBody } from './request.ts'

export const chatCompletions: WireProtocol = { route: 'chat', buildBody, readReply, adaptationFor }
