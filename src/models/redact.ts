/** Any stretch of a key this long is taken for the key. */
const TELLING_LENGTH = 8

/** Providers quote a key that they refuse, whole or with its middle starred out. */
export function redact(text: string, key: string | undefined): string {
  if (!key) return text
  const whole = key.length < 4 ? text : text.replaceAll(key, '[key]')
  return whole.replace(/[\w*.+/=%-]{8,}/g, (word) => {
    for (let start = 0; start + TELLING_LENGTH <= word.length; start++) {
      if (key.includes(word.slice(start, start + TELLING_LENGTH))) return '[key]'
    }
    return word.includes('***') ? '[key]' : word
  })
}
