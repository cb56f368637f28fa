// The units that are known under several names, and so can be told from each other.

export interface Unit {
  name: string
  dimension: string
}

/** By dimension, each unit's names, with its usual one first. A plural that only adds an "s" is left out. */
const NAMES: Record<string, string[]> = {
  time: [
    'millisecond ms',
    'second sec s secondo secondi segundo seconde sekunde sekunden 秒',
    'minute min minuto minuti minuten 分钟',
    'hour hr h ora ore hora heure stunde stunden 小时',
    'day giorno giorni día dia jour tage tagen 天',
    'week wk settimana settimane semana semaine woche wochen 周',
    'month mese mesi meses mois monat monate monaten',
    'year yr anno anni año ano ans année jahr jahre jahren 年',
  ],
  length: [
    'millimeter millimetre mm millimetri milímetro millimètre 毫米',
    'centimeter centimetre cm centimetri centímetro centimètre zentimeter 厘米',
    'meter metre m metro metri mètre metern 米',
    'kilometer kilometre km chilometro chilometri kilómetro kilomètre kilometern 千米 公里',
    'inch inches',
    'foot feet ft',
    'yard yd',
    'mile mi miglia milla meilen',
  ],
  mass: [
    'milligram mg',
    'gram g grammo grammi gramo gramme gramm 克',
    'kilogram kg kilo chilo chili chilogrammi kilogramo kilogramme kilogramm 千克 公斤',
    'ton tonne tonnellate',
    'ounce oz',
    // Also the currency: a question seldom has both, and either differs from every other unit.
    'pound lb £ gbp',
  ],
  volume: ['milliliter millilitre ml millilitri', 'liter litre l litro litri 升', 'gallon gal', 'quart', 'pint', 'cup'],
  money: ['dollar $ usd dollaro dollari dólar dólares 美元', 'euro € eur', 'yen ¥ yuan 元', 'rupee ₹ rs inr'],
  change: ['cent ¢ centesimi céntimo centime', 'pence'],
  angle: ['degree ° deg grado gradi degré grad 度', 'radian rad radianti'],
  temperature: ['celsius centigrade', 'fahrenheit', 'kelvin'],
  energy: ['joule j', 'kilojoule kj', 'calorie cal', 'kilocalorie kcal', 'erg', 'electronvolt ev'],
  power: ['watt w', 'kilowatt kw'],
  force: ['newton n'],
  voltage: ['volt v'],
  frequency: ['hertz hz', 'kilohertz khz', 'megahertz mhz'],
  data: ['byte', 'kilobyte kb', 'megabyte mb', 'gigabyte gb'],
  share: ['percent % percentage percento percentuale porcentaje pourcentage prozent'],
}

const UNITS = new Map(
  Object.entries(NAMES).flatMap(([dimension, units]) =>
    units.flatMap((unit) => {
      const names = unit.split(' ')
      return names.map((alias): [string, Unit] => [alias, { name: names[0] ?? alias, dimension }])
    }),
  ),
)

/** The unit that a word in lower case names. */
export function unitNamed(word: string): Unit | undefined {
  return UNITS.get(word) ?? (word.length > 2 ? UNITS.get(word.replace(/s$/, '')) : undefined)
}

/** Phrases and abbreviations that stand for other words. */
export const UNIT_PHRASES: [phrase: RegExp, words: string][] = [
  [/\bper ?cento?\b|\bpor ciento\b|\bpour cent\b/g, ' percent '],
  [/(?:°|\bdegrees?|\bgradi) ?(?:c|celsius|centigrade|centigradi)\b/g, ' celsius '],
  [/(?:°|\bdegrees?|\bgradi) ?(?:f|fahrenheit)\b/g, ' fahrenheit '],
  [/\borari\b/g, ' per hour '],
  [/\bmph\b/g, ' mile per hour '],
  [/\bkm?ph\b/g, ' km per hour '],
  [/(?<=^|\d ?|\bsq\.? |square )in\b(?=\.|\^|$)/g, ' inch'],
  [/(?<!\p{L})(\p{L}+)(?: ?\^\{?2\}?| squared| quadrat[io]| cuadrados?| carrés?)/gu, 'square $1'],
  [/(?<!\p{L})(\p{L}+)(?: ?\^\{?3\}?| cubed| cubi| cúbicos?)/gu, 'cubic $1'],
  [/(?<!\p{L})(\p{L}+) ?\^\{?-1\}?/gu, 'per $1'],
  [/\bsq\b/g, 'square'],
  [/\//g, ' per '],
]
