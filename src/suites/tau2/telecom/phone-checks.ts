// The user's tools that only look at the phone.
import { floatText, twoDecimals } from '../python/numbers.ts'
import { entry, str } from '../python/values.ts'
import { type Tau2Tools, text } from '../toolkit.ts'
import { canSendMms, onOff, PERMISSIONS, type Phone, simStatus, speedTest, statusBar } from './phone.ts'
import type { Handset } from './records.ts'

export const APP_NAME = text('The name of an installed app.')

const SIM_REPORTS = {
  missing: 'No SIM card detected in the phone.',
  active: 'Your SIM card is active and working.',
  locked_pin: 'The SIM card is locked with a PIN code.',
  locked_puk: 'The SIM card is locked with a PUK code.',
}

function networkReport(phone: Phone): string {
  const yesNo = (isOn: boolean): string => (isOn ? 'Yes' : 'No')
  return [
    `Airplane Mode: ${onOff(phone.airplane_mode)}`,
    `SIM Card Status: ${simStatus(phone)}`,
    `Cellular Connection: ${phone.network_connection_status}`,
    `Cellular Signal: ${phone.network_signal_strength}`,
    `Cellular Network Type: ${phone.network_technology_connected}`,
    `Mobile Data Enabled: ${yesNo(phone.data_enabled)}`,
    `Data Roaming Enabled: ${yesNo(phone.roaming_enabled)}`,
    `Wi-Fi Radio: ${onOff(phone.wifi_enabled)}`,
    'Wi-Fi Connected: No',
  ].join('\n')
}

function vpnReport({ vpn_connected, vpn_performance }: Phone): string {
  if (!vpn_connected) return 'VPN is turned OFF.'
  const performance = `<PerformanceLevel.${vpn_performance.toUpperCase()}: '${vpn_performance}'>`
  const details = `{'server_address': '192.168.1.1', 'protocol': 'OpenVPN', 'server_performance': ${performance}}`
  return `VPN is ON and connected. Details: ${details}`
}

function appReport(phone: Phone, name: unknown, describe: (granted: string[]) => string): string {
  const app = entry(phone.app_statuses, name)
  if (!app) return `App '${str(name)}' not found on this phone.`
  return describe(PERMISSIONS.filter((permission) => app.permissions[permission]))
}

export const phoneCheckTools: Tau2Tools<Handset> = {
  check_status_bar: {
    description: 'Look at the icons in the status bar: signal, network, data, VPN and battery.',
    run: ({ now }) => statusBar(now),
  },
  check_network_status: {
    description:
      'Look at the state of airplane mode, the SIM, the cellular connection, mobile data, roaming and Wi-Fi.',
    run: ({ now }) => networkReport(now),
  },
  check_network_mode_preference: {
    description: 'See which generations of cellular network the phone is set to use.',
    run: ({ now }) => `Network Mode Preference: ${now.network_mode_preference}`,
  },
  check_sim_status: {
    description: 'See whether the SIM card is working, missing or locked.',
    run: ({ now }) => SIM_REPORTS[simStatus(now)],
  },
  run_speed_test: {
    description: 'Measure the download speed of the internet connection.',
    run({ now }) {
      const speed = speedTest(now)
      if (!speed) return 'Speed test failed: No Connection.'
      return `Speed Test Result: ${twoDecimals(speed.mbps)} Mbps (${speed.label}). ${speed.advice}`
    },
  },
  check_data_restriction_status: {
    description: 'See whether Data Saver is limiting the use of data.',
    run: ({ now }) => (now.data_saver_mode ? 'Data Saver mode is ON (limits data usage).' : 'Data Saver mode is OFF.'),
  },
  check_apn_settings: {
    description: 'Look at the access point (APN) settings, which mobile data and picture messages rely on.',
    run: ({ now: { active_apn_settings: apn } }) =>
      [
        `Current APN Name: ${apn.apn_name}`,
        `MMSC URL (for picture messages): ${apn.mmsc_url || 'Not Set'}`,
        '(These are technical settings, usually best left unchanged.)',
      ].join('\n'),
  },
  check_wifi_status: {
    description: 'See whether Wi-Fi is on and connected.',
    run: ({ now }) => (now.wifi_enabled ? 'Wi-Fi is ON but not connected to any network.' : 'Wi-Fi is turned OFF.'),
  },
  check_wifi_calling_status: {
    description: 'See whether Wi-Fi Calling is on.',
    run: ({ now }) => `Wi-Fi Calling is currently turned ${onOff(now.wifi_calling_enabled)}.`,
  },
  check_vpn_status: {
    description: 'See whether a VPN is connected, and how it performs.',
    run: ({ now }) => vpnReport(now),
  },
  check_installed_apps: {
    description: 'List the apps on the phone.',
    run: ({ now }) => `The following apps are installed on the phone: ${Object.keys(now.app_statuses).join(', ')}`,
  },
  check_app_status: {
    description: "Look at an app's settings.",
    parameters: { app_name: APP_NAME },
    run: ({ now }, { app_name }) =>
      appReport(now, app_name, (granted) =>
        [`Status for App: ${app_name}`, ' - Permissions Granted:', ...granted.map((name) => `   - ${name}`)].join('\n'),
      ),
  },
  check_app_permissions: {
    description: 'See which permissions an app has.',
    parameters: { app_name: APP_NAME },
    run: ({ now }, { app_name }) =>
      appReport(now, app_name, (granted) => `App '${app_name}' has permission for: ${granted.join(', ')}.`),
  },
  can_send_mms: {
    description: 'Try whether the messaging app can send a picture message (MMS).',
    run: ({ now }) => `Your messaging app ${canSendMms(now) ? 'can' : 'cannot'} send MMS messages.`,
  },
  check_payment_request: {
    description: 'See whether the carrier has asked for a bill to be paid.',
    run: ({ now: { payment_request: request } }) =>
      request
        ? `You have a payment request for bill ${request.bill_id} of ${floatText(request.amount_due)} USD.`
        : 'No payment request has been made.',
  },
}
