export async function buildSuiteSupport() {}
