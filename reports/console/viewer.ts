import type { Content } from '../components/html.ts'
import type { Scope } from './api-types.ts'

export const ABILITIES = [
  'listEvaluations',
  'evaluate',
  'listModels',
  'checkModels',
  'changeModels',
  'listJobs',
  'stopJobs',
  'readSpend',
  'readLiveTraffic',
  'deleteRecordings',
  'manageKeys',
] as const

/** Something that a page may offer. The API's own scopes say who has it. */
export type Ability = (typeof ABILITIES)[number]

/** Who is signed in. */
export interface Viewer {
  /** Undefined for the server's admin key. */
  key: { id: string; name: string } | undefined
  scopes: Scope[]
  abilities: ReadonlySet<Ability>
  /** Each page counts against such a key's limit, so its pages refresh less often. */
  isRateLimited: boolean
  csrf: string
  /** The server's address, for the commands that pages show. */
  origin: string
}

export type SectionName = 'overview' | 'evaluations' | 'models' | 'trials' | 'episodes' | 'jobs' | 'spend' | 'keys'

/** A page without its frame. */
export interface ConsolePage {
  section?: SectionName
  title: string
  /** The page above it, if that is not its section's list. */
  parent?: { title: string; href: string }
  /** The line under the title. */
  lead?: Content
  actions?: Content
  body: Content
  /** It shows work under way, and so refreshes itself. */
  isLive?: boolean
  /** It answers a post, and this is the address that a reload should open in place of posting again. */
  address?: string
  status?: number
}

/** The heading of a page that lies below the page of one item. */
export type Subheading = Required<Pick<ConsolePage, 'section' | 'title' | 'parent'>>
