// Fields of a request that can cost more than its tokens, which a budget must bound or refuse.
import { quote } from '../core/errors.ts'

export type Extras =
  /** `field` lets the provider answer with another model, at any price. */
  | { kind: 'unbounded'; field: string }
  /**
   * `field` is known to carry a fee (`paid`), or is not known at all. Requests with the same `signature` are taken to
   * carry the same fee. The tokens of a prompt past `promptTokens`, such as search results, count as part of it.
   */
  | { kind: 'paid' | 'unknown'; field: string; signature: string; promptTokens: number }

/** Why a call with these extras is refused under `limit`, and the remedy. */
export function describeUnbounded(
  model: string,
  { kind, field }: Pick<Extras, 'kind' | 'field'>,
  limit: string,
): string {
  if (kind === 'unbounded') {
    return (
      `${quote(field)} lets the provider of ${quote(model)} answer with another model at any price, so ${limit} cannot ` +
      "hold. Drop it from the request or the model's params, and use a router to fall back."
    )
  }
  return (
    `The provider of ${quote(model)} charges for ${quote(field)} beyond its tokens, and that fee is not known, so ` +
    `${limit} cannot hold. Drop it, or drop ${limit}.`
  )
}
