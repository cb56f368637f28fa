/** What a page says after a redirect. The address holds only the name, so a link cannot put words in the console's mouth. */
const NOTICES = {
  saved: 'Saved.',
  'signed-out': 'You are signed out.',
  'session-ended': 'You had been signed out, so the form was not sent.',
  'link-used': 'That sign-in link has been used or has expired.',
  'link-replaced': 'The report has a new link. The old one no longer works.',
  'evaluation-stopping':
    'It starts no more calls, and is waiting for those in flight. Cancel it again to cut them off.',
  'already-sent': 'That form was sent already, so nothing was done again.',
  'evaluation-deleted': 'The evaluation is deleted. What it cost stays in the ledger.',
  'model-added': 'The model is added. Check it to see that it answers and can call a tool.',
  'model-key-dropped':
    'Saved. The address changed, so the stored key was dropped. Enter it again if the new address needs one.',
  'model-removed': 'The model is removed. Its results and its calls stay.',
  'trial-started': 'The trial has started.',
  'trial-promoted': 'The candidate now gets all new episodes.',
  'trial-stopped': 'The control now gets all new episodes.',
  'recording-deleted': 'The recording is deleted.',
  'job-stopping': 'The job was told to stop. It ends with its calls in flight.',
  'key-revoked': 'The key is revoked, and anyone who used it here is signed out.',
}

export type Notice = keyof typeof NOTICES

export function noticeText(name: string | undefined): string | undefined {
  return name !== undefined && Object.hasOwn(NOTICES, name) ? NOTICES[name as Notice] : undefined
}
