import { z } from 'zod'

/** A date or a time, as milliseconds since 1970. */
export const momentSchema = z
  .union([z.iso.date(), z.iso.datetime({ offset: true })], 'use a date such as 2027-01-31, or an ISO 8601 time')
  .transform((text) => Date.parse(text))
