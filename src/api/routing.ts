import type { Route } from './framework/route.ts'

export const routingRoutes: Route[] = []
