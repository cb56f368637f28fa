const pathIn =
  (collection: string) =>
  (id: string): string =>
    `/v1/${collection}/${encodeURIComponent(id)}`

export const devicePath = pathIn('devices')
export const documentPath = pathIn('documents')
export const episodePath = pathIn('episodes')
export const evaluationPath = pathIn('evaluations')
export const jobPath = pathIn('jobs')
export const keyPath = pathIn('keys')
export const modelPath = pathIn('models')
export const suitePath = pathIn('suites')
export const toolPath = pathIn('tools')
