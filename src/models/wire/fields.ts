// Translates a request's top-level fields from one protocol to another, by a table of rules.

import { type Fields, isJsonObject } from '../../core/json.ts'

/** For each known field, what stands for it in the other protocol, or undefined if nothing can. */
export type FieldRules<From, To> = {
  [Name in keyof From]?: (value: NonNullable<From[Name]>) => Partial<To> | undefined
}

/** The rule of a field that changes nothing about the reply, or that is translated elsewhere. */
export const omit = (): Record<never, never> => ({})

export const refuse = (): undefined => undefined

/** Settings objects, such as `reasoning`, are merged. Anything else in `over` replaces what is in `under`. */
export function overlay(under: Fields, over: Fields): Fields {
  const merged = { ...under, ...over }
  for (const name of ['reasoning', 'text', 'output_config']) {
    const [first, second] = [under[name], over[name]]
    if (isJsonObject(first) && isJsonObject(second)) merged[name] = { ...first, ...second }
  }
  return merged
}

export interface TranslatedFields {
  fields: Fields
  /** The fields that have no rule, and those that their rule refused. */
  unknown: string[]
  refused: string[]
}

/** A field that is unknown or refused is kept as it is. One that is null is left out. */
export function translateFields<From, To>(from: Fields, rules: FieldRules<From, To>): TranslatedFields {
  const result: TranslatedFields = { fields: {}, unknown: [], refused: [] }
  for (const [name, value] of Object.entries(from)) {
    if (value === null || value === undefined) continue
    const rule = Object.hasOwn(rules, name) ? rules[name as keyof From] : undefined
    const translated = rule?.(value as NonNullable<From[keyof From]>)
    if (!translated) result[rule ? 'refused' : 'unknown'].push(name)
    result.fields = overlay(result.fields, translated ?? { [name]: value })
  }
  return result
}
