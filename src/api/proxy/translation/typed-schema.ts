import { z } from 'zod'

/**
 * An object whose `type` says which fields it needs. A type that is not listed passes unchecked, for a server of the
 * client's protocol to judge. `usualType` is that of an object which gives none.
 */
export function typedSchema<Value>(
  shapes: Record<string, z.ZodRawShape>,
  usualType?: (value: object) => string,
): z.ZodType<Value> {
  const schemas = new Map(Object.entries(shapes).map(([type, shape]) => [type, z.object(shape)]))
  const schema = z.looseObject({ type: usualType ? z.string().nullish() : z.string() }).check(({ value, issues }) => {
    const { error } = schemas.get(value.type ?? usualType?.(value) ?? '')?.safeParse(value) ?? {}
    for (const issue of error?.issues.slice(0, 10) ?? []) issues.push({ ...issue, input: value } as z.core.$ZodRawIssue)
  })
  return schema as z.ZodType as z.ZodType<Value>
}
