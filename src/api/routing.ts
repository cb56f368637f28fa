import type { Route } from './framework/route.ts'
import { policyRoutes } from './routing/policies.ts'
import { rewardsRoute } from './routing/rewards.ts'
import { routeRoute } from './routing/route.ts'
import { trainRoute } from './routing/train.ts'

export const routingRoutes: Route[] = [routeRoute, trainRoute, ...policyRoutes, rewardsRoute]
