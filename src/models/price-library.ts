// The price library, and the lists that it can be asked to search.
import type { Provider } from '@pydantic/genai-prices'

export type PriceLibrary = typeof import('@pydantic/genai-prices')

export interface PriceList {
  /** What pins and reports call it. */
  name: string
  providers: Provider[]
}

/** The list inside the library, and the time by which it was made. A test holds both to the installed version. */
export const BUNDLED = { name: '@pydantic/genai-prices 0.1.13', madeBy: Date.parse('2026-10-16') }

let bundledProviders: Promise<Provider[] | null> | undefined
let selected: Provider[] | undefined

/** The library is a megabyte, which a server that needs no list price does not load. */
export async function loadPriceLibrary(): Promise<{ library: PriceLibrary; bundled: PriceList }> {
  const library = await import('@pydantic/genai-prices')
  // Taken before any other list is selected. This promise is already resolved, so requests may share it.
  bundledProviders ??= library.waitForUpdate()
  return { library, bundled: { name: BUNDLED.name, providers: (await bundledProviders) ?? [] } }
}

/** The library searches one list at a time, so nothing may be awaited between this and the search. */
export function selectPriceList(library: PriceLibrary, { providers }: PriceList): void {
  if (providers !== selected) library.updatePrices(({ setProviderData }) => setProviderData(providers))
  selected = providers
}
