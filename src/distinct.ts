import { ApiError, oneOf } from './errors.ts'

export function checkDistinct(ids: string[], param: string): void {
  const repeated = [...Map.groupBy(ids, (id) => id)].filter(([, same]) => same.length > 1).map(([id]) => id)
  if (repeated.length > 0) {
    throw new ApiError(422, 'repeated_id', `"${param}" names ${oneOf(repeated)} more than once. Name each once.`, param)
  }
}
