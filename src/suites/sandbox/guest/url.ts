// The schema validator makes one URL as it loads, and never reads it here. QuickJS has none, so this stands in until then.
Object.assign(globalThis, { URL: Object })

export function withdrawUrl(): void {
  Reflect.deleteProperty(globalThis, 'URL')
}
