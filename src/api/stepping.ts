import type { Route } from './framework/route.ts'
import { episodeSteppingRoutes } from './stepping/episodes.ts'
import { openEnvRoutes } from './stepping/openenv.ts'
import { rolloutRoutes } from './stepping/rollouts.ts'

/** The training environment. */
export const steppingRoutes: Route[] = [...episodeSteppingRoutes, ...openEnvRoutes, ...rolloutRoutes]
