// Imports that the build resolves: see scripts/text-imports.js.

/** A file's text. */
declare module '*?raw' {
  const text: string
  export default text
}

/** A module and its imports, bundled into one script for a browser or for the sandbox. */
declare module '*?script' {
  const text: string
  export default text
}

/** A module and its imports, bundled into one ES module for Node. */
declare module '*?node' {
  const text: string
  export default text
}
