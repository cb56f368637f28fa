// The user's tools that change the phone. Their refusals are ordinary results, and do not count as failed calls.

import { floatText } from '../python/numbers.ts'
import { buildRecord } from '../python/pydantic.ts'
import { entry, lower, repr, str } from '../python/values.ts'
import { choice, type Tau2Tool, type Tau2Tools, text } from '../toolkit.ts'
import { apnSchema, NETWORK_MODES, onOff, PERMISSIONS, type Phone, reception, statusBar } from './phone.ts'
import { APP_NAME } from './phone-checks.ts'
import type { Handset } from './records.ts'

const APN_SETTINGS = {
  type: 'object',
  description: 'The new settings. Those left out return to their defaults.',
  properties: {
    apn_name: { type: 'string', enum: ['internet', 'broken'] },
    reset_at_reboot: { type: 'boolean' },
    mms_apn: { type: 'string' },
    mmsc_url: { type: 'string' },
    mms_proxy: { type: 'string' },
    mms_port: { type: 'integer' },
  },
}

/** Changes settings, and has the phone search for a network under them. */
export function changeAndSearch(handset: Handset, fields: Partial<Phone>): void {
  handset.change({ ...fields, ...reception({ ...handset.now, ...fields }) })
}

export function changeAirplaneMode(handset: Handset, { airplane_mode }: Partial<Phone>): void {
  changeAndSearch(handset, { airplane_mode, vpn_connected: handset.now.vpn_connected && !airplane_mode })
}

export function withApn({ now }: Handset, fields: Partial<Phone['active_apn_settings']>): Partial<Phone> {
  return { active_apn_settings: { ...now.active_apn_settings, ...fields } }
}

export function setPermission(handset: Handset, name: unknown, permission: unknown, isGranted: boolean): string {
  const wanted = lower(permission)
  const apps = handset.now.app_statuses
  const app = entry(apps, name)
  if (!app) return `Error. App '${str(name)}' not found. Cannot grant permission.`
  if (!Object.hasOwn(app.permissions, wanted)) {
    return `Error. Permission '${wanted}' not tracked for app '${name}', available permissions: ${repr(PERMISSIONS)}`
  }
  handset.change({
    app_statuses: { ...apps, [str(name)]: { permissions: { ...app.permissions, [wanted]: isGranted } } },
  })
  return `Success. Permission '${wanted}' granted to app '${name}'.`
}

function withBar({ now }: Handset, message: string): string {
  return `${message}\n${statusBar(now)}`
}

type Switch = 'airplane_mode' | 'data_enabled' | 'roaming_enabled' | 'data_saver_mode' | 'wifi_calling_enabled'

function toggle(field: Switch, label: string, change?: typeof changeAndSearch): Tau2Tool<Handset> {
  return {
    description: `Turn ${label} on if it is off, and off if it is on.`,
    run(handset) {
      const fields = { [field]: !handset.now[field] }
      if (change) change(handset, fields)
      else handset.change(fields)
      return withBar(handset, `${label} is now ${onOff(handset.now[field])}.`)
    },
  }
}

export const phoneControlTools: Tau2Tools<Handset> = {
  toggle_airplane_mode: toggle('airplane_mode', 'Airplane Mode', changeAirplaneMode),
  toggle_data: toggle('data_enabled', 'Mobile Data', changeAndSearch),
  toggle_roaming: toggle('roaming_enabled', 'Data Roaming', changeAndSearch),
  toggle_data_saver_mode: toggle('data_saver_mode', 'Data Saver Mode'),
  toggle_wifi_calling: toggle('wifi_calling_enabled', 'Wi-Fi Calling'),
  toggle_wifi: {
    description: 'Turn Wi-Fi on if it is off, and off if it is on.',
    run(handset) {
      if (handset.now.airplane_mode) return withBar(handset, 'Cannot change Wi-Fi settings while Airplane Mode is ON.')
      handset.change({ wifi_enabled: !handset.now.wifi_enabled })
      return withBar(handset, `Wi-Fi is now ${onOff(handset.now.wifi_enabled)}.`)
    },
  },
  set_network_mode_preference: {
    description: 'Choose which generations of cellular network the phone uses.',
    parameters: { mode: choice(NETWORK_MODES, 'The new mode.') },
    run(handset, { mode }) {
      const known = NETWORK_MODES.find((name) => name === mode)
      if (!known) {
        const remedy = `Please use one of: ${NETWORK_MODES.join(', ')}`
        return withBar(handset, `Failed to set network mode: '${str(mode)}' is not a valid option. ${remedy}`)
      }
      changeAndSearch(handset, { network_mode_preference: known })
      return withBar(handset, `Preferred Network Mode set to: ${known}`)
    },
  },
  reseat_sim_card: {
    description: 'Take the SIM card out and put it back in.',
    run(handset) {
      changeAndSearch(handset, { sim_card_missing: false })
      return withBar(handset, 'SIM card re-seated successfully.')
    },
  },
  set_apn_settings: {
    description: 'Replace the access point (APN) settings.',
    parameters: { apn_settings: APN_SETTINGS },
    run(handset, { apn_settings }) {
      const settings = buildRecord('APNSettings', apnSchema, apn_settings)
      changeAndSearch(handset, { active_apn_settings: settings })
      return withBar(handset, `APN settings set to: ${settings.apn_name}`)
    },
  },
  reset_apn_settings: {
    description: 'Return the access point (APN) settings to their defaults.',
    run(handset) {
      changeAndSearch(handset, withApn(handset, { reset_at_reboot: true }))
      return withBar(handset, 'APN settings will reset at reboot.')
    },
  },
  reboot_device: {
    description: 'Restart the phone, and with it every connection.',
    run(handset) {
      const resets = handset.now.active_apn_settings.reset_at_reboot
      changeAndSearch(handset, resets ? { active_apn_settings: apnSchema.parse({}) } : {})
      return withBar(handset, `${resets ? 'Resetting APN settings...\n' : ''}Restarting network services...`)
    },
  },
  connect_vpn: {
    description: 'Connect to the VPN.',
    run(handset) {
      if (handset.now.vpn_connected) return 'VPN already connected.'
      handset.change({ vpn_connected: true })
      return withBar(handset, 'VPN connected successfully.')
    },
  },
  disconnect_vpn: {
    description: 'Disconnect from the VPN.',
    run(handset) {
      if (!handset.now.vpn_connected) return withBar(handset, 'No active VPN connection to disconnect.')
      handset.change({ vpn_connected: false })
      return withBar(handset, 'VPN disconnected successfully.')
    },
  },
  grant_app_permission: {
    description: 'Give an app a permission.',
    parameters: { app_name: APP_NAME, permission: text('The permission, such as "storage".') },
    run(handset, { app_name, permission }) {
      return withBar(handset, setPermission(handset, app_name, permission, true))
    },
  },
  make_payment: {
    description: 'Pay the bill that the carrier has asked for.',
    run(handset) {
      const request = handset.now.payment_request
      if (!request) return 'You do not have a payment request.'
      handset.change({ payment_request: { ...request, paid: true } })
      return `Payment of ${floatText(request.amount_due)} USD has been made for bill ${request.bill_id}.`
    },
  },
}
