// The state of the user's phone, and what works in that state.
import { z } from 'zod'
import { round2 } from '../python/numbers.ts'
import { laxBool, laxInt } from '../python/pydantic.ts'
import { orNull } from '../schema-fields.ts'

export const PERMISSIONS = ['sms', 'storage', 'phone', 'network'] as const
export const NETWORK_MODES = ['4g_5g_preferred', '4g_only', '3g_only', '2g_only'] as const

export const apnSchema = z.strictObject({
  apn_name: z.enum(['internet', 'broken']).default('internet'),
  reset_at_reboot: laxBool.default(false),
  mms_apn: z.string().nullable().default('mms'),
  mmsc_url: z.string().nullable().default('http://mms.carrier.com/mms/wapenc'),
  mms_proxy: z.string().nullable().default(null),
  mms_port: laxInt.nullable().default(null),
})

export const deviceSchema = z.object({
  sim_card_status: z.enum(['active', 'missing', 'locked_pin', 'locked_puk']),
  sim_card_missing: z.boolean(),
  airplane_mode: z.boolean(),
  network_signal_strength: z.enum(['none', 'poor', 'fair', 'good', 'excellent']),
  network_technology_connected: z.enum(['none', '2G', '3G', '4G', '5G']),
  network_connection_status: z.string(),
  battery_level: z.int(),
  data_enabled: z.boolean(),
  roaming_enabled: z.boolean(),
  network_mode_preference: z.enum(NETWORK_MODES),
  wifi_enabled: z.boolean(),
  wifi_calling_enabled: z.boolean(),
  wifi_calling_mms_over_wifi: z.boolean(),
  data_saver_mode: z.boolean(),
  vpn_connected: z.boolean(),
  active_apn_settings: apnSchema,
  app_statuses: z.record(z.string(), z.object({ permissions: z.record(z.enum(PERMISSIONS), z.boolean()) })),
})

/** The original's `UserSurroundings`: who holds the phone and where, and what the carrier allows it. */
export const surroundingsSchema = z.object({
  name: orNull(z.string()),
  phone_number: orNull(z.string()),
  is_abroad: z.boolean().default(false),
  roaming_allowed: z.boolean().default(false),
  mobile_data_usage_exceeded: z.boolean().default(false),
  line_active: z.boolean().default(true),
  payment_request: orNull(z.object({ bill_id: z.string(), amount_due: z.number(), paid: z.boolean() })),
  /** How the VPN performs whenever it is connected. */
  vpn_performance: z.enum(['excellent', 'poor']).default('excellent'),
})

export type Phone = z.output<typeof deviceSchema> & z.output<typeof surroundingsSchema>

const RECEPTION = {
  '4g_5g_preferred': ['5G', 'excellent'],
  '4g_only': ['4G', 'good'],
  '3g_only': ['3G', 'fair'],
  '2g_only': ['2G', 'poor'],
} as const

const BASE_MBPS = { none: 0, '2G': 0.25, '3G': 3, '4G': 55, '5G': 275 }
const SIGNAL_FACTOR = { none: 0, poor: 0.2, fair: 0.5, good: 0.8, excellent: 1 }
const SIGNAL_ICON = {
  none: '📵 No Signal',
  poor: '📶¹ Poor',
  fair: '📶² Fair',
  good: '📶³ Good',
  excellent: '📶⁴ Excellent',
}

const RATINGS = [
  { below: 1, label: 'Very Poor', advice: 'Connection is very slow. Basic web browsing might be difficult.' },
  { below: 5, label: 'Poor', advice: 'Connection is slow. Web browsing may be sluggish, streaming difficult.' },
  { below: 25, label: 'Fair', advice: 'Connection is okay for web browsing and some standard definition streaming.' },
  { below: 100, label: 'Good', advice: 'Connection is good for most activities, including HD streaming.' },
]
const TOP_RATING = { label: 'Excellent', advice: 'Connection is very fast.' }

export function simStatus(phone: Phone): Phone['sim_card_status'] {
  return phone.sim_card_missing ? 'missing' : phone.sim_card_status
}

/** The result of a network search. The phone keeps it until the next search, whatever else changes. */
export function reception(phone: Phone): Partial<Phone> {
  const isCutOff =
    simStatus(phone) !== 'active' ||
    phone.airplane_mode ||
    phone.active_apn_settings.apn_name === 'broken' ||
    !phone.line_active
  const [technology, signal] = isCutOff ? (['none', 'none'] as const) : RECEPTION[phone.network_mode_preference]
  return {
    network_connection_status: isCutOff ? 'no_service' : 'connected',
    network_technology_connected: technology,
    network_signal_strength: signal,
  }
}

export function hasData(phone: Phone): boolean {
  const hasService = phone.network_signal_strength !== 'none' && phone.network_connection_status !== 'no_service'
  const mayRoam = !phone.is_abroad || (phone.roaming_enabled && phone.roaming_allowed)
  return !phone.airplane_mode && hasService && phone.data_enabled && !phone.mobile_data_usage_exceeded && mayRoam
}

export function canSendMms(phone: Phone): boolean {
  const { sms = false, storage = false } = phone.app_statuses.messaging?.permissions ?? {}
  const goesOverWifi = phone.wifi_calling_enabled && phone.wifi_calling_mms_over_wifi
  const hasRoute = phone.network_technology_connected !== '2G' && phone.active_apn_settings.mmsc_url !== null
  return hasData(phone) && hasRoute && !goesOverWifi && sms && storage
}

export function speedTest(phone: Phone): { mbps: number; label: string; advice: string } | undefined {
  if (!hasData(phone)) return undefined
  const vpn = phone.vpn_connected && phone.vpn_performance === 'poor' ? 0.1 : 1
  const slowdown = phone.data_saver_mode ? vpn * 0.2 : vpn
  const mbps = round2(
    BASE_MBPS[phone.network_technology_connected] * SIGNAL_FACTOR[phone.network_signal_strength] * slowdown,
  )
  const { label, advice } = RATINGS.find(({ below }) => mbps < below) ?? TOP_RATING
  return { mbps, label, advice }
}

function networkIcons(phone: Phone): string[] {
  if (phone.airplane_mode) return ['✈️ Airplane Mode']
  const signal = SIGNAL_ICON[phone.network_signal_strength]
  const technology = phone.network_technology_connected
  if (technology === 'none') return [signal, '📵 Data Disabled']
  if (!phone.data_enabled) return [signal, technology, '📵 Data Disabled']
  return [signal, technology, '📱 Data Enabled', ...(phone.data_saver_mode ? ['🔽 Data Saver'] : [])]
}

export function statusBar(phone: Phone): string {
  const vpn = phone.vpn_connected ? ['🔒 VPN Connected'] : []
  return `Status Bar: ${[...networkIcons(phone), ...vpn, `🔋 ${phone.battery_level}%`].join(' | ')}`
}

export function onOff(isOn: boolean): string {
  return isOn ? 'ON' : 'OFF'
}
