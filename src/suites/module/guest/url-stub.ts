// The schema validator constructs a URL as it loads, and never uses it here. QuickJS has no URL, so this is a stub.
Object.assign(globalThis, { URL: Object })

export function removeUrlStub(): void {
  Reflect.deleteProperty(globalThis, 'URL')
}
