import type { Route } from './framework/route.ts'

export const tau2Routes: Route[] = []
