// Turns a form's fields into the values of a request. It checks nothing: the API does, and words the errors.

export interface FormFields {
  values: URLSearchParams
  /** Undefined if the field is blank. */
  text(name: string): string | undefined
  /** Text that is no number stays text, so that the API's error quotes what was typed. */
  number(name: string): number | string | undefined
  /** A percentage, as a share of 1. */
  share(name: string): number | string | undefined
  isChecked(name: string): boolean
  /** The ticked boxes of this name and the ids typed into fields of this name, each once. Undefined if there is none. */
  list(name: string, separator?: RegExp): string[] | undefined
}

export function fieldsOf(values: URLSearchParams): FormFields {
  const text = (name: string): string | undefined => values.get(name)?.replaceAll('\r\n', '\n').trim() || undefined

  function number(name: string): number | string | undefined {
    const typed = text(name)
    return Number.isFinite(Number(typed)) ? Number(typed) : typed
  }

  function share(name: string): number | string | undefined {
    const percentage = number(name)
    // Rounded, or 0.7% would be 0.006999999999999999.
    return typeof percentage === 'number' ? Number((percentage / 100).toPrecision(12)) : percentage
  }

  function list(name: string, separator = /[\s,]+/): string[] | undefined {
    const typed = [...values.getAll(name), ...values.getAll(`${name}-typed`)]
    const items = typed.flatMap((value) => value.split(separator)).map((item) => item.trim())
    const distinct = [...new Set(items.filter(Boolean))]
    return distinct.length > 0 ? distinct : undefined
  }

  return { values, text, number, share, list, isChecked: (name) => values.has(name) }
}

/** For a change, where a field that was left blank removes the setting. */
export function blanksAsNull(settings: object): object {
  return Object.fromEntries(Object.entries(settings).map(([name, value]) => [name, value ?? null]))
}
